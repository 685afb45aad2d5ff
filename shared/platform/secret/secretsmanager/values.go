package secretsmanager

import (
	"context"
	"errors"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager/types"

	"bancada/shared/base/sleep"
	"bancada/shared/platform/awscall"
	"bancada/shared/platform/secret"
)

// Values implements secret.Values.
type Values struct {
	client Client
	prefix string
}

// Values returns the accounts' secrets, whose names all start with prefix.
func (c Client) Values(prefix string) Values { return Values{c, prefix} }

// Put implements secret.Values.
func (v Values) Put(ctx context.Context, name string, value secret.Secret) (string, error) {
	version := secret.NewVersion()
	return version, v.PutVersion(ctx, name, version, value)
}

// PutVersion is Put under a given version. That is the request's token, so an attempt whose
// answer was lost and the one after it make a single version.
func (v Values) PutVersion(ctx context.Context, name, version string, value secret.Secret) error {
	ctx, cancel := context.WithTimeout(ctx, callLimit)
	defer cancel()
	_, err := v.client.api().CreateSecret(ctx, &secretsmanager.CreateSecretInput{Name: new(v.prefix + name), SecretString: new(value.Reveal()), ClientRequestToken: &version})
	if _, exists := errors.AsType[*types.ResourceExistsException](err); exists {
		return v.addVersion(ctx, name, version, value)
	}
	return awscall.Fault("store a secret", err)
}

func (v Values) addVersion(ctx context.Context, name, version string, value secret.Secret) error {
	_, err := v.client.api().PutSecretValue(ctx, &secretsmanager.PutSecretValueInput{SecretId: new(v.prefix + name), SecretString: new(value.Reveal()), ClientRequestToken: &version})
	return awscall.Fault("store a secret", err)
}

// Peek is Get without the wait for a value that is not yet visible.
func (v Values) Peek(ctx context.Context, name, version string) (secret.Secret, error) {
	r, err := v.client.read(ctx, v.prefix+name, &version)
	return r.value, err
}

// lastPause ends pauses that double from 50 ms, and so add up to about three seconds.
const lastPause = 1600 * time.Millisecond

// Get implements secret.Values. Secrets Manager is eventually consistent, and a caller that
// has a version knows that it was stored, so one that is not found is asked for again.
func (v Values) Get(ctx context.Context, name, version string) (secret.Secret, error) {
	for pause := 50 * time.Millisecond; ; pause *= 2 {
		value, err := v.Peek(ctx, name, version)
		if !errors.Is(err, secret.ErrNotFound) || pause > lastPause {
			return value, err
		}
		if err := sleep.For(ctx, pause); err != nil {
			return secret.Secret{}, awscall.Fault("wait for a new secret", err)
		}
	}
}

// Delete implements secret.Values. It leaves no recovery window: an account that
// deletes a credential expects it gone.
func (v Values) Delete(ctx context.Context, name string) error {
	ctx, cancel := context.WithTimeout(ctx, callLimit)
	defer cancel()
	_, err := v.client.api().DeleteSecret(ctx, &secretsmanager.DeleteSecretInput{SecretId: new(v.prefix + name), ForceDeleteWithoutRecovery: new(true)})
	if gone(err) {
		return nil
	}
	return awscall.Fault("delete a secret", err)
}

#!/bin/sh
# A MariaDB server, for the tests of the database tool. conda-forge has only its clients,
# so Debian's packages are unpacked here, which installs nothing and starts no service.
set -eu
dir="$BANCADA_TOOLS/mariadb"
[ -x "$dir/usr/sbin/mariadbd" ] && exit 0

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$work/lists/partial" "$work/archives/partial" "$work/root"
apt() {
	apt-get -qq -o Debug::NoLocking=1 -o APT::Sandbox::User="$(id -un)" \
		-o Dir::State::lists="$work/lists" -o Dir::Cache="$work" "$@"
}
apt update
apt install -y --download-only --reinstall --no-install-recommends mariadb-server-core mariadb-client-core
for deb in "$work"/archives/*.deb; do dpkg -x "$deb" "$work/root"; done
rm -rf "$dir"
mv "$work/root" "$dir"

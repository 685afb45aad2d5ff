package kind

// Field is one control of a kind's form.
type Field struct {
	Name        string     `json:"name" doc:"The field of the config."`
	Label       string     `json:"label"`
	Control     string     `json:"control" enum:"text,password,number,area,json,schema,headers,select,toggle"`
	Required    bool       `json:"required,omitempty"`
	Mono        bool       `json:"mono,omitempty" doc:"It holds code or an address, not prose."`
	Rows        int        `json:"rows,omitempty"`
	Hint        string     `json:"hint,omitempty"`
	Placeholder string     `json:"placeholder,omitempty"`
	Choices     []Choice   `json:"choices,omitempty" doc:"For a select. The first is the default."`
	Beside      bool       `json:"beside,omitempty" doc:"It shares a row with the field before it."`
	When        *Condition `json:"when,omitempty"`
}

// Choice is one value of a select.
type Choice struct {
	Value string `json:"value"`
	Label string `json:"label"`
}

// Condition shows a field only while another field has one of some values.
type Condition struct {
	Field string   `json:"field"`
	In    []string `json:"in" nullable:"false"`
}

const vaultedHint = "It goes to the vault. Leave the dots to keep it."

var schemaField = Field{Name: "input_schema", Label: "Arguments schema", Control: "schema", Hint: "Without one, each {{placeholder}} is a required string."}

func choices(values ...string) (all []Choice) {
	for _, v := range values {
		all = append(all, Choice{v, v})
	}
	return all
}

package linear

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tenon/tenon/sdk/policy"
)

var update = flag.Bool("update", false, "rewrite the stored model, which is right only for a new format")

const storedModel, storedAnswers = "testdata/linear-1.model", "testdata/linear-1.json"

// The shop gate uses every part of the format.
func shopSchema() policy.Schema {
	s := withSlots(
		policy.Slot{Name: "amount", Type: policy.Number}, policy.Slot{Name: "order", Type: policy.Text},
		policy.Slot{Name: "speed", Type: policy.Enum, Values: []string{"fast", "slow"}})
	s.Labels = append(s.Labels, schemaOf("approve", "review", "untaught").Labels...)
	return s
}

func shopExamples() []policy.Example {
	examples := append(refunds(), filled("refund at once", "speed=fast"), filled("a slow refund is fine", "speed=slow"))
	examples = append(examples, rows(nil, append([]string{"播放音乐"}, music...))...)
	for i := range 16 {
		in := input("check it", fmt.Sprint("total=", 100*i), "state="+[]string{"new", "old"}[i/8], "note="+[]string{"all is well", "looks odd"}[i/8])
		examples = append(examples, policy.Example{Input: in, Label: 2 + i/8})
	}
	return examples
}

var shopInputs = []policy.Input{
	input("Refund 19.99 for order XY-42 at once"), input("ＰＬＡＹ 音乐"), input(""),
	input("check this", "total=1250", "state=old", "note=odd"),
}

func readFile(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func writeFile(t testing.TB, path string, data []byte) {
	t.Helper()
	if err := os.WriteFile(path, data, 0o644); err != nil {
		t.Fatal(err)
	}
}

func TestStoredModelKeepsItsAnswers(t *testing.T) {
	if *update {
		writeFile(t, storedModel, train(t, shopSchema(), shopExamples()).Data)
	}
	m := load(t, shopSchema(), policy.Weights{Format: "linear-1", Data: readFile(t, storedModel)})
	var got, want []policy.Scores
	for _, in := range shopInputs {
		got = append(got, m.score(in))
	}
	if *update {
		data, _ := json.MarshalIndent(got, "", " ")
		writeFile(t, storedAnswers, append(data, '\n'))
	}
	if err := json.Unmarshal(readFile(t, storedAnswers), &want); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestTrainingIsTheSameOnEveryMachine(t *testing.T) {
	if !bytes.Equal(train(t, shopSchema(), shopExamples()).Data, readFile(t, storedModel)) {
		t.Error("training no longer gives the stored model")
	}
}

func TestLoadRefusesDamage(t *testing.T) {
	data := readFile(t, storedModel)
	refuses := func(what, format string, data []byte, schema policy.Schema) {
		if _, err := (linear{}).Load(t.Context(), policy.Stored{Weights: policy.Weights{Format: format, Data: data}, Schema: schema}); err == nil {
			t.Errorf("loaded %s", what)
		}
	}
	for n := 0; n < len(data); n += 37 {
		refuses(fmt.Sprint("the first ", n, " bytes"), format, data[:n], shopSchema())
	}
	flipped := bytes.Clone(data)
	flipped[len(data)/2] ^= 2
	refuses("a flipped bit", format, flipped, shopSchema())
	refuses("an extra byte", format, append(bytes.Clone(data), 0), shopSchema())
	refuses("another format", "linear-2", data, shopSchema())
	refuses("other labels", format, data, schemaOf("a", "b"))
}

func FuzzLoad(f *testing.F) {
	data := readFile(f, storedModel)
	f.Add(data[:len(data)-checksumSize], "refund 3 for AB-1")
	f.Add([]byte{5}, "")
	f.Fuzz(func(t *testing.T, data []byte, text string) {
		m, err := linear{}.Load(t.Context(), policy.Stored{Weights: policy.Weights{Format: format, Data: seal(bytes.Clone(data))}, Schema: shopSchema()})
		if err != nil {
			return
		}
		for _, in := range append([]policy.Input{input(text, "total="+text, "note="+text)}, shopInputs...) {
			fitted{t, m, len(shopSchema().Labels)}.score(in)
		}
	})
}

func FuzzTrain(f *testing.F) {
	f.Add("refund -1,5 for ｘ_y", "1.5")
	f.Add("\xff́ 音ー", "ー")
	f.Fuzz(func(t *testing.T, text, value string) {
		e := filled(text, "amount="+value, "order="+value, "speed="+value)
		e.Context = pairs("a="+value, "b="+text)
		other := policy.Example{Input: input(text, "a="+text), Label: 1}
		fit(t, shopSchema(), []policy.Example{e, other, e, {Label: policy.OutOfScope}}).score(e.Input)
	})
}

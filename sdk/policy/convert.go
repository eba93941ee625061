package policy

import (
	policyv1 "github.com/tenon/tenon/proto/tenon/policy/v1"
	"github.com/tenon/tenon/sdk/internal/bulk"
)

func schemaToProto(s Schema) *policyv1.Schema {
	return &policyv1.Schema{
		Labels: bulk.Map(s.Labels, func(l Label) *policyv1.Label {
			return &policyv1.Label{Name: l.Name, Description: l.Description, Slots: l.Slots}
		}),
		Slots: bulk.Map(s.Slots, func(s Slot) *policyv1.Slot {
			return &policyv1.Slot{Name: s.Name, Type: string(s.Type), Description: s.Description, Values: s.Values}
		}),
	}
}

func schemaFromProto(s *policyv1.Schema) Schema {
	return Schema{
		Labels: bulk.Map(s.GetLabels(), func(l *policyv1.Label) Label {
			return Label{Name: l.GetName(), Description: l.GetDescription(), Slots: l.GetSlots()}
		}),
		Slots: bulk.Map(s.GetSlots(), func(s *policyv1.Slot) Slot {
			return Slot{Name: s.GetName(), Type: SlotType(s.GetType()), Description: s.GetDescription(), Values: s.GetValues()}
		}),
	}
}

func inputToProto(in Input) *policyv1.Input {
	field := func(f Field) *policyv1.Field {
		return &policyv1.Field{Name: bulk.UTF8(f.Name), Value: bulk.UTF8(f.Value)}
	}
	return &policyv1.Input{Text: bulk.UTF8(in.Text), Fields: bulk.Map(in.Fields, field), Context: bulk.Map(in.Context, field)}
}

func inputFromProto(in *policyv1.Input) Input {
	field := func(f *policyv1.Field) Field { return Field{Name: f.GetName(), Value: f.GetValue()} }
	return Input{Text: in.GetText(), Fields: bulk.Map(in.GetFields(), field), Context: bulk.Map(in.GetContext(), field)}
}

func slotsToProto(slots map[string]string) map[string]string {
	if len(slots) == 0 {
		return nil
	}
	valid := make(map[string]string, len(slots))
	for name, value := range slots {
		valid[bulk.UTF8(name)] = bulk.UTF8(value)
	}
	return valid
}

func exampleToProto(e Example) *policyv1.Example {
	return &policyv1.Example{Input: inputToProto(e.Input), Label: int32(e.Label), Slots: slotsToProto(e.Slots)}
}

func exampleFromProto(e *policyv1.Example) Example {
	return Example{Input: inputFromProto(e.GetInput()), Label: int(e.GetLabel()), Slots: e.GetSlots()}
}

func queryToProto(q Query) *policyv1.Query {
	return &policyv1.Query{Input: inputToProto(q.Input), Excluded: bulk.Map(q.Excluded, func(label int) int32 { return int32(label) })}
}

func queryFromProto(q *policyv1.Query) Query {
	return Query{Input: inputFromProto(q.GetInput()), Excluded: bulk.Map(q.GetExcluded(), func(label int32) int { return int(label) })}
}

func scoresToProto(s Scores) *policyv1.Scores {
	return &policyv1.Scores{
		Labels: s.Labels, None: s.None, Slots: slotsToProto(s.Slots),
		Evidence: bulk.Map(s.Evidence, func(e Evidence) *policyv1.Evidence {
			return &policyv1.Evidence{Text: bulk.UTF8(e.Text), Weight: e.Weight}
		}),
	}
}

func answerFromProto(s *policyv1.Scores) Answer {
	if s.GetFailure() != nil {
		return Answer{Err: bulk.Error(s.GetFailure())}
	}
	return Answer{Scores: Scores{
		Labels: s.GetLabels(), None: s.None, Slots: s.GetSlots(),
		Evidence: bulk.Map(s.GetEvidence(), func(e *policyv1.Evidence) Evidence {
			return Evidence{Text: e.GetText(), Weight: e.GetWeight()}
		}),
	}}
}

package linear

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/tenon/tenon/sdk/policy"
)

func (f fitted) wantSlots(examples ...policy.Example) {
	f.t.Helper()
	for _, e := range examples {
		if diff := cmp.Diff(e.Slots, f.score(e.Input).Slots, cmpopts.EquateEmpty()); diff != "" {
			f.t.Errorf("%.80q (-want +got):\n%s", e.Text, diff)
		}
	}
}

func withSlots(slots ...policy.Slot) policy.Schema {
	s := schemaOf("act", "music")
	s.Slots = slots
	for _, slot := range slots {
		s.Labels[0].Slots = append(s.Labels[0].Slots, slot.Name)
	}
	return s
}

func refunds() []policy.Example {
	return []policy.Example{
		filled("refund $1,200.50 on order ORD-1234", "amount=1200.5", "order=ord-1234"),
		filled("please refund 4.0 dollars for order AB-77", "amount=4", "order=AB-77"),
		filled("order ZX-90411 needs a refund of 35", "amount=35", "order=ZX-90411"),
		filled("give back 12 euros for ORD-5, thanks", "amount=12", "order=ORD-5"),
		filled("refund order QQ-310", "order=QQ-310"),
		filled("I want a refund"),
	}
}

func TestUnseenNumbersAndIDs(t *testing.T) {
	schema := withSlots(policy.Slot{Name: "amount", Type: policy.Number}, policy.Slot{Name: "order", Type: policy.Text})
	m := fit(t, schema, append(refunds(), rows(nil, music)...))
	m.wantSlots(
		filled("refund 9,310.25 for order KLM-808.", "amount=9,310.25", "order=KLM-808"),
		filled("order TT-6 should get a refund of $88 today", "amount=88", "order=TT-6"),
		filled("refund order ord-4410", "order=ord-4410"),
		filled("refund please"),
		filled("play some jazz 12"),
		filled(strings.Repeat("I want a refund. ", 300)+"refund 7 dollars for order JK-12", "amount=7", "order=JK-12"),
	)
	if got := m.score(input("refund order AB-1"), 0).Slots; got != nil {
		t.Errorf("slots of an excluded label: %v", got)
	}
}

func TestEnums(t *testing.T) {
	schema := withSlots(
		policy.Slot{Name: "room", Type: policy.Enum, Values: []string{"kitchen", "hall", "living_room", "Attic"}},
		policy.Slot{Name: "priority", Type: policy.Enum, Values: []string{"low", "high"}})
	fit(t, schema, []policy.Example{
		filled("fix the kitchen tap, this is urgent", "room=kitchen", "priority=high"),
		filled("urgent: fix the hall door", "room=hall", "priority=high"),
		filled("fix the Hall lamp, no rush", "room=hall", "priority=low"),
		filled("no rush, but fix the kitchen door", "room=kitchen", "priority=low"),
		filled("fix the kitchen lamp", "room=kitchen"),
		filled("fix the tap"),
	}).wantSlots(
		filled("fix the living room window, it is urgent", "room=living_room", "priority=high"),
		filled("no rush with the ATTIC", "room=Attic", "priority=low"),
		filled("fix the hall tap", "room=hall"),
	)
}

func TestSlotsWithoutSpaces(t *testing.T) {
	var examples []policy.Example
	for _, frame := range []string{"我想去_旅游", "订一张到_的票", "_までの切符をください", "จองตั๋วไป_ให้หน่อย"} {
		cities := []string{"北京", "哈尔滨", "大阪", "名古屋"}
		if strings.HasPrefix(frame, "จ") {
			cities = []string{"เชียงใหม่", "ภูเก็ต", "ขอนแก่น", "ตรัง"}
		}
		for _, city := range cities {
			examples = append(examples, filled(strings.Replace(frame, "_", city, 1), "city="+city))
		}
	}
	fit(t, withSlots(policy.Slot{Name: "city", Type: policy.Text}), examples).wantSlots(
		filled("订一张到深圳的票", "city=深圳"),
		filled("札幌までの切符をください", "city=札幌"),
		filled("จองตั๋วไปลำปางให้หน่อย", "city=ลำปาง"),
	)
}

package calibrate

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestTemperatureIsRecovered(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, want := range []float64{0.01, 0.2, 50} {
		samples := make([]Sample, 4000)
		for i := range samples {
			s := &samples[i]
			for range 4 {
				s.Scores = append(s.Scores, float32(2*want*random.NormFloat64()))
			}
			draw := random.Float64()
			for label, p := range Softmax(nil, s.Scores, want) {
				if s.Right, draw = label, draw-p; draw < 0 {
					break
				}
			}
		}
		if got := Temperature(samples); math.Abs(got/want-1) > 0.06 {
			t.Errorf("got %g, want %g", got, want)
		}
	}
}

func TestAFewRightAnswersGiveNoCertainty(t *testing.T) {
	s := Sample{Scores: []float32{1, -1}}
	if p := Softmax(nil, s.Scores, Temperature([]Sample{s, s, s}))[0]; math.Abs(p-0.8) > 0.01 {
		t.Errorf("confidence %g after three of three, want 4/5", p)
	}
}

func TestCover(t *testing.T) {
	var hundred []float64
	for i := range 100 {
		hundred = append(hundred, 1-float64(i)/200)
	}
	if got := Cover(hundred, 0.95); got != hundred[95] {
		t.Errorf("got %g", got)
	}
	if got := Cover([]float64{0.97, 0.99}, 0.95); got != Plain {
		t.Errorf("two rows set a threshold of %g", got)
	}
}

// A calibrated model's error above a threshold t is (1-t)/2, so the truth is known.
func TestCertificatesHold(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	certified, broken := 0, 0
	for range 300 {
		points := make([]Point, 2000)
		for i := range points {
			c := 0.5 + random.Float64()/2
			points[i] = Point{c, random.Float64() > c}
		}
		if c := Certify(points, len(points), 0.1, 0.05); c.Certified {
			if certified++; (1-c.Threshold)/2 > 0.1 {
				broken++
			}
		}
	}
	if certified < 200 || broken > 15 {
		t.Errorf("%d of 300 certified, %d of them wrongly", certified, broken)
	}
}

func TestRowsNeeded(t *testing.T) {
	for target, needed := range map[float64]int{0.05: 117, 0.01: 597} {
		points := make([]Point, needed)
		for i := range points {
			points[i].Confidence = 1
		}
		if c := Certify(points, needed, target, 0.05); !c.Certified || c.Needed != needed || Certify(points[1:], needed, target, 0.05).Certified {
			t.Errorf("%+v", c)
		}
	}
}

func TestVocabulary(t *testing.T) {
	v := NewVocabulary([]string{"Refund order 12", "退款", "a"})
	for text, want := range map[string]float64{"REFUND ｏｒｄｅｒ 98765": 1, "退货": 0.5, "a": 1, "возврат": 0, "?!": 0} {
		if got := v.Known(text); got != want {
			t.Errorf("%s: %g, want %g", text, got, want)
		}
	}
}

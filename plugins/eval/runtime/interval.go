package runtime

import "math"

// z95 is the normal quantile for a two-sided 95% interval.
const z95 = 1.959964

// An estimate is a rate, or a difference of rates, with its 95% interval.
type estimate struct {
	Value float64 `json:"value"`
	Low   float64 `json:"low"`
	High  float64 `json:"high"`
}

// wilson estimates the mean of independent scores from 0 to 1. Such a score
// varies no more than a coin with the same mean, so Wilson's interval errs on
// the wide side, and it keeps a width when every trial agrees.
func wilson(scores []float64) estimate {
	n, p := float64(len(scores)), mean(scores)
	pull := z95 * z95 / n
	centre := (p + pull/2) / (1 + pull)
	half := z95 * math.Sqrt(p*(1-p)/n+pull/(4*n)) / (1 + pull)
	return estimate{p, max(centre-half, 0), min(centre+half, 1)}
}

// minus is Newcombe's interval for the difference of two independent rates.
func (a estimate) minus(b estimate) estimate {
	d := a.Value - b.Value
	return estimate{d, d - math.Hypot(a.Value-a.Low, b.High-b.Value), d + math.Hypot(a.High-a.Value, b.Value-b.Low)}
}

// rounded drops the last digits, which differ between processors.
func (a estimate) rounded() estimate {
	round := func(v float64) float64 { return float64(int(math.Round(v*1e4))) / 1e4 }
	return estimate{round(a.Value), round(a.Low), round(a.High)}
}

func mean(values []float64) float64 {
	sum := 0.0
	for _, v := range values {
		sum += v
	}
	return sum / float64(len(values))
}

package eval

import (
	"time"

	evalv1 "github.com/tenon/tenon/proto/tenon/eval/v1"
	pluginv1 "github.com/tenon/tenon/proto/tenon/plugin/v1"
	"github.com/tenon/tenon/sdk/internal/bulk"
)

func itemToProto(call *pluginv1.Call, s Skill, opts Options) *evalv1.Item {
	item := &evalv1.Item{
		Call:        call,
		SkillPath:   []byte(s.Dir),
		SkillMdPath: []byte(s.File),
		SkillName:   bulk.UTF8(s.Name),
		OptionsJson: opts.Values,
	}
	if opts.Threshold != nil {
		item.Threshold = new(int32(*opts.Threshold))
	}
	return item
}

func itemFromProto(item *evalv1.Item) (Skill, Options) {
	opts := Options{
		Timeout: time.Duration(item.GetCall().GetTimeoutMicros()) * time.Microsecond,
		Values:  item.GetOptionsJson(),
	}
	if item.Threshold != nil {
		opts.Threshold = new(int(item.GetThreshold()))
	}
	return Skill{Dir: string(item.GetSkillPath()), File: string(item.GetSkillMdPath()), Name: item.GetSkillName()}, opts
}

func resultToProto(r Result) *evalv1.Result {
	return &evalv1.Result{
		SchemaVersion: int64(r.SchemaVersion),
		Score:         int64(r.Score),
		Passed:        r.Passed,
		PassMark:      int64(r.PassMark),
		Categories:    bulk.Map(r.Categories, categoryToProto),
		Findings:      bulk.Map(r.Findings, findingToProto),
		RawJson:       r.Raw,
	}
}

func resultFromProto(r *evalv1.Result) Result {
	return Result{
		SchemaVersion: int(r.GetSchemaVersion()),
		Score:         int(r.GetScore()),
		Passed:        r.GetPassed(),
		PassMark:      int(r.GetPassMark()),
		Categories:    bulk.Map(r.GetCategories(), categoryFromProto),
		Findings:      bulk.Map(r.GetFindings(), findingFromProto),
		Raw:           r.GetRawJson(),
	}
}

func categoryToProto(c Category) *evalv1.Category {
	return &evalv1.Category{
		Id: bulk.UTF8(c.ID), Name: bulk.UTF8(c.Name), Score: int64(c.Score), Max: int64(c.Max),
		Findings: bulk.Map(c.Findings, findingToProto),
	}
}

func categoryFromProto(c *evalv1.Category) Category {
	return Category{
		ID: c.GetId(), Name: c.GetName(), Score: int(c.GetScore()), Max: int(c.GetMax()),
		Findings: bulk.Map(c.GetFindings(), findingFromProto),
	}
}

// An unknown severity crosses as the zero value, which the host refuses.
var (
	severityToProto = map[Severity]evalv1.Severity{
		Info:    evalv1.Severity_SEVERITY_INFO,
		Warning: evalv1.Severity_SEVERITY_WARNING,
		Error:   evalv1.Severity_SEVERITY_ERROR,
	}
	severityFromProto = map[evalv1.Severity]Severity{
		evalv1.Severity_SEVERITY_INFO:    Info,
		evalv1.Severity_SEVERITY_WARNING: Warning,
		evalv1.Severity_SEVERITY_ERROR:   Error,
	}
)

func findingToProto(f Finding) *evalv1.Finding {
	return &evalv1.Finding{
		Severity: severityToProto[f.Severity], Message: bulk.UTF8(f.Message),
		CategoryId: bulk.UTF8(f.CategoryID), Code: bulk.UTF8(f.Code),
		File: bulk.UTF8(f.File), Line: int64(f.Line), Column: int64(f.Column),
	}
}

func findingFromProto(f *evalv1.Finding) Finding {
	return Finding{
		Severity: severityFromProto[f.GetSeverity()], Message: f.GetMessage(),
		CategoryID: f.GetCategoryId(), Code: f.GetCode(),
		File: f.GetFile(), Line: int(f.GetLine()), Column: int(f.GetColumn()),
	}
}

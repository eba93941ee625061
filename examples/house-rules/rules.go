package main

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tenon/tenon/sdk/eval"
	"github.com/tenon/tenon/sdk/eval/skill"
)

// A house holds the options in plugin.yaml.
type house struct {
	NamePrefix       string   `json:"name_prefix"`
	RequiredMetadata []string `json:"required_metadata"`
	RequiredSections []string `json:"required_sections"`
	AllowedLicenses  []string `json:"allowed_licenses"`
	BannedPhrases    []string `json:"banned_phrases"`
	MaxLines         int      `json:"max_lines"`
}

type rule struct {
	id, name string
	inForce  bool
	check    func(document) []eval.Finding
}

// rules returns the rules that the options turn on.
func (h house) rules() []rule {
	return slices.DeleteFunc([]rule{
		{"name-prefix", "Name prefix", h.NamePrefix != "", h.checkName},
		{"required-metadata", "Required metadata", len(h.RequiredMetadata) > 0, h.checkMetadata},
		{"required-section", "Required sections", len(h.RequiredSections) > 0, h.checkSections},
		{"allowed-license", "Licence", len(h.AllowedLicenses) > 0, h.checkLicense},
		{"banned-phrase", "Banned phrases", len(h.BannedPhrases) > 0, h.checkPhrases},
		{"max-lines", "Length", h.MaxLines > 0, h.checkLength},
	}, func(r rule) bool { return !r.inForce })
}

func (h house) checkName(d document) []eval.Finding {
	name := d.frontmatter.Get("name")
	if strings.HasPrefix(name.Text, h.NamePrefix) {
		return nil
	}
	return []eval.Finding{atValue(name, "the name does not start with %q; rename the skill and its folder", h.NamePrefix)}
}

func (h house) checkMetadata(d document) (findings []eval.Finding) {
	metadata := d.frontmatter.Get("metadata")
	for _, key := range h.RequiredMetadata {
		if v := metadata.Get(key); strings.TrimSpace(v.Text) == "" && len(v.Items)+len(v.Fields) == 0 {
			findings = append(findings, atValue(metadata, `metadata has no %s; add "%[1]s: VALUE" under "metadata:"`, key))
		}
	}
	return findings
}

func (h house) checkSections(d document) (findings []eval.Finding) {
	headings := d.headings()
	_, body := d.Body()
	for _, section := range h.RequiredSections {
		if !slices.ContainsFunc(headings, func(heading string) bool { return strings.EqualFold(heading, section) }) {
			findings = append(findings, d.atOffset(body, `there is no section %q; add one, headed "## %[1]s"`, section))
		}
	}
	return findings
}

func (h house) checkLicense(d document) []eval.Finding {
	license := d.frontmatter.Get("license")
	if slices.Contains(h.AllowedLicenses, license.Text) {
		return nil
	}
	fault := "this licence is not allowed"
	if license.Kind == skill.Absent {
		fault = "there is no licence"
	}
	return []eval.Finding{atValue(license, `%s; set "license:" to one of %s`, fault, strings.Join(h.AllowedLicenses, ", "))}
}

// The host refuses a result with thousands of findings.
const maxUsesReported = 20

func (h house) checkPhrases(d document) (findings []eval.Finding) {
	for _, phrase := range h.BannedPhrases {
		if strings.TrimSpace(phrase) == "" {
			continue
		}
		// Searching a lower-cased copy would shift the offsets of some letters.
		pattern := regexp.MustCompile("(?i)" + regexp.QuoteMeta(phrase))
		for _, match := range pattern.FindAllStringIndex(d.Text, maxUsesReported) {
			findings = append(findings, d.atOffset(match[0], "%q is banned; reword it or remove it", phrase))
		}
	}
	return findings
}

func (h house) checkLength(d document) []eval.Finding {
	lines := strings.Count(d.Text, "\n")
	if lines <= h.MaxLines {
		return nil
	}
	return []eval.Finding{{
		Line: h.MaxLines + 1, Column: 1,
		Message: fmt.Sprintf("the file has %d lines, and the limit is %d; move detail into reference files", lines, h.MaxLines),
	}}
}

// atValue points at a frontmatter value or, if it is absent, at the frontmatter.
func atValue(v skill.Value, format string, args ...any) eval.Finding {
	return eval.Finding{Line: cmp.Or(v.Line, 1), Column: cmp.Or(v.Column, 1), Message: fmt.Sprintf(format, args...)}
}

package runtime

import (
	"slices"
	"strconv"
)

// A suite is all that a skill's evals folder asks to be tried.
type suite struct {
	sources []source
	cases   []testCase
	// ungraded cases say nothing of what a good answer is, so they are not run.
	ungraded []testCase
	queries  []query
}

type testCase struct {
	place
	id, prompt   string
	expectations []string
	attachments  []document
}

type query struct {
	place
	Query         string `json:"query"`
	ShouldTrigger bool   `json:"should_trigger"`
}

func readSuite(dir string) (s suite, err error) {
	if s.sources, err = findSources(dir); err != nil {
		return s, err
	}
	for _, src := range s.sources {
		root, err := src.parse()
		if err != nil {
			return s, err
		}
		if src.isEvalsFile() && !holdsQueries(root) {
			err = s.addCases(dir, src, root)
		} else {
			err = s.addQueries(src, root)
		}
		if err != nil {
			return s, err
		}
	}
	if len(s.sources) > 0 && len(s.cases)+len(s.queries) == 0 {
		return s, s.sources[0].faultf(node{}, `there is nothing to try; add a case with a "prompt", and "expectations" or an "expected_output"`)
	}
	return s, nil
}

// holdsQueries recognises a trigger set that is saved as evals.json.
func holdsQueries(root node) bool {
	return root.isList() && len(root.items) > 0 &&
		!root.items[0].get("should_trigger").absent() && root.items[0].get("prompt").absent()
}

func (s *suite) addCases(dir string, src source, list node) error {
	if list.isObject() {
		list = list.get("evals")
	}
	if !list.isList() {
		return src.faultf(list, `there is no list of cases; write {"evals": [{"prompt": ...}]}`)
	}
	for i, item := range list.items {
		c, err := s.readCase(dir, src, item, i+1)
		switch {
		case err != nil:
			return err
		case len(c.expectations) == 0:
			s.ungraded = append(s.ungraded, c)
		default:
			s.cases = append(s.cases, c)
		}
	}
	return nil
}

func (s *suite) readCase(dir string, src source, item node, number int) (c testCase, err error) {
	prompt := item.get("prompt", "query")
	c = testCase{place: src.place(item), id: strconv.Itoa(number), prompt: prompt.prose()}
	if c.prompt == "" {
		return c, src.faultf(prompt, `the case has no prompt; make it an object with a string under "prompt"`)
	}
	if id := item.get("id", "name"); !id.absent() {
		c.id = id.String()
	}
	if c.expectations, err = readExpectations(src, item); err != nil {
		return c, err
	}
	c.attachments, err = s.readAttachments(dir, src, item.get("files"))
	return c, err
}

func readExpectations(src source, item node) (expectations []string, err error) {
	for _, key := range []string{"expectations", "assertions"} {
		list := item.get(key)
		if !list.absent() && !list.isList() {
			return nil, src.faultf(list, "%q is not a list; put its statements between [ and ]", key)
		}
		for _, entry := range list.items {
			statement := statementOf(entry)
			if statement == "" {
				return nil, src.faultf(entry, `an entry of %q says nothing; write a string, or an object with a "text"`, key)
			}
			expectations = append(expectations, statement)
		}
	}
	if output := item.get("expected_output"); len(expectations) == 0 && !output.absent() {
		if _, ok := output.value.(string); !ok {
			return nil, src.faultf(output, `"expected_output" is not a string; describe a good answer in words`)
		}
		if output.prose() != "" {
			expectations = []string{output.prose()}
		}
	}
	return expectations, nil
}

func statementOf(entry node) string {
	if !entry.isObject() {
		return entry.prose()
	}
	if statement := entry.get("text", "description"); !statement.absent() {
		return statement.prose()
	}
	return entry.String() // a grader can read "type: contains, value: x" too
}

func (s *suite) addQueries(src source, list node) error {
	for _, item := range list.items {
		words, label := item.get("query"), item.get("should_trigger")
		should, labelled := label.value.(bool)
		q := query{src.place(item), words.prose(), should}
		earlier := slices.IndexFunc(s.queries, func(other query) bool { return other.Query == q.Query })
		switch {
		case q.Query == "":
			return src.faultf(words, `the entry has no query; write {"query": "...", "should_trigger": true}`)
		case !labelled:
			return src.faultf(label, `"should_trigger" is not true or false; write one of them, without quotes`)
		case earlier < 0:
			s.queries = append(s.queries, q)
		case s.queries[earlier].ShouldTrigger != should:
			return src.faultf(label, "the same query has the opposite label at %s:%d; keep one", s.queries[earlier].File, s.queries[earlier].Line)
		}
	}
	return nil
}

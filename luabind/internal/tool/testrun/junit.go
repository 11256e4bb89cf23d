package testrun

import (
	"encoding/xml"
	"os"
	"strings"
)

type junitCounts struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Skipped  int `xml:"skipped,attr"`
}

type junitReport struct {
	XMLName xml.Name `xml:"testsuites"`
	junitCounts
	Suites []junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	Name string `xml:"name,attr"`
	junitCounts
	Cases []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	Line    int           `xml:"line,attr,omitempty"`
	Seconds float64       `xml:"time,attr"`
	Failure *junitFailure `xml:"failure"`
	Skipped *struct{}     `xml:"skipped"`
}

type junitFailure struct {
	Message string `xml:"message,attr"`
	Details string `xml:",chardata"`
}

func (c *junitCounts) add(test junitCase) {
	c.Tests++
	if test.Failure != nil {
		c.Failures++
	} else if test.Skipped != nil {
		c.Skipped++
	}
}

func writeJUnit(path string, files []fileResults) error {
	var report junitReport
	for _, file := range files {
		suite := junitSuite{Name: file.path}
		for _, r := range file.results {
			test := junitCase{Name: r.name, Class: file.path, Line: r.line, Seconds: float64(r.took.Milliseconds()) / 1000}
			if r.failed() {
				message, _, _ := strings.Cut(r.problems[0], "\n")
				test.Failure = &junitFailure{message, r.details(file.path)}
			} else if r.pending {
				test.Skipped = &struct{}{}
			}
			suite.Cases = append(suite.Cases, test)
			suite.add(test)
			report.add(test)
		}
		report.Suites = append(report.Suites, suite)
	}
	text, err := xml.MarshalIndent(report, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(path, []byte(xml.Header+string(text)+"\n"), 0o644)
}

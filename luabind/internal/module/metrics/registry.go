package metrics

import (
	"errors"
	"fmt"
	"log/slog"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/prometheus/client_golang/prometheus"

	"luanet/luabind/internal/host"
)

const (
	maxMetrics, maxLabels, maxBuckets = 1000, 16, 64
	// A series is one combination of label values. Further ones count as otherValue.
	maxSeries, maxNodeSeries = 1000, 100_000
	maxValueBytes            = 256
	otherValue               = "(other)"
)

var (
	metricName   = regexp.MustCompile(`^[a-zA-Z_:][a-zA-Z0-9_:]*$`)
	labelName    = regexp.MustCompile(`^_?[a-zA-Z][a-zA-Z0-9_]*$`)
	reservedName = regexp.MustCompile(`^(luanet|go|process)_`)
)

// A registry has the metrics of one node.
type registry struct {
	node     *host.Node
	gathered *prometheus.Registry

	mu     sync.Mutex
	byName map[string]*metric
	series int
}

var registries = host.Part[registry]{New: func(node *host.Node) *registry {
	return &registry{node: node, gathered: prometheus.NewRegistry(), byName: map[string]*metric{}}
}}

// Of returns what a node's services have declared.
func Of(node *host.Node) prometheus.Gatherer { return registries.Of(node).gathered }

// A declaration is what services must agree on to share a metric.
type declaration struct {
	kind, name string
	labels     []string
	buckets    []float64
}

func (d declaration) String() string {
	text := fmt.Sprintf("a %s with the labels {%s}", d.kind, strings.Join(d.labels, ", "))
	if d.buckets != nil {
		text += fmt.Sprint(" and the buckets ", d.buckets)
	}
	return text
}

func (d declaration) check() error {
	if !metricName.MatchString(d.name) {
		return errors.New("a name has only letters, digits, _ and :, and does not begin with a digit")
	} else if prefix := reservedName.FindString(d.name); prefix != "" {
		return fmt.Errorf("names that begin with %s are the node's own", prefix)
	}
	for i, label := range d.labels {
		if !labelName.MatchString(label) || label == "le" && d.kind == "histogram" {
			return fmt.Errorf("%q cannot be the name of a label", label)
		} else if slices.Contains(d.labels[:i], label) {
			return fmt.Errorf("the label %q is given twice", label)
		}
	}
	for i := 1; i < len(d.buckets); i++ {
		if d.buckets[i] <= d.buckets[i-1] {
			return fmt.Errorf("buckets must rise, but %v follows %v", d.buckets[i], d.buckets[i-1])
		}
	}
	return nil
}

type metric struct {
	declaration
	registry *registry
	vector   *prometheus.MetricVec
	known    sync.Map // joined label values to prometheus.Metric
	// These are guarded by the registry's lock.
	count  int
	warned bool
}

// declare returns the metric of that name, which the first declaration makes.
func (r *registry) declare(d declaration, help string) (*metric, error) {
	if err := d.check(); err != nil {
		return nil, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if earlier := r.byName[d.name]; earlier != nil {
		if earlier.String() != d.String() {
			return nil, fmt.Errorf("it is already %s, not %s", earlier, d)
		}
		return earlier, nil
	} else if len(r.byName) >= maxMetrics {
		return nil, fmt.Errorf("a node has at most %d metrics", maxMetrics)
	}
	// One such clash would fail every scrape.
	for _, suffix := range []string{"_bucket", "_sum", "_count"} {
		if owner := r.byName[strings.TrimSuffix(d.name, suffix)]; owner != nil && owner.kind == "histogram" {
			return nil, fmt.Errorf("the histogram %s has a series of that name", owner.name)
		} else if d.kind == "histogram" && r.byName[d.name+suffix] != nil {
			return nil, fmt.Errorf("a histogram needs the name %s too, which is taken", d.name+suffix)
		}
	}
	m := &metric{declaration: d, registry: r, vector: newVector(d, strings.ToValidUTF8(help, "\ufffd"))}
	if err := r.gathered.Register(m.vector); err != nil {
		return nil, err
	}
	if r.byName[d.name] = m; len(d.labels) == 0 {
		m.vector.GetMetricWithLabelValues() //nolint:errcheck // shows the metric before its first use
	}
	return m, nil
}

func newVector(d declaration, help string) *prometheus.MetricVec {
	switch d.kind {
	case "counter":
		return prometheus.NewCounterVec(prometheus.CounterOpts{Name: d.name, Help: help}, d.labels).MetricVec
	case "gauge":
		return prometheus.NewGaugeVec(prometheus.GaugeOpts{Name: d.name, Help: help}, d.labels).MetricVec
	}
	return prometheus.NewHistogramVec(prometheus.HistogramOpts{Name: d.name, Help: help, Buckets: d.buckets}, d.labels).MetricVec
}

// seriesOf takes one value of valid UTF-8 for each label.
func (m *metric) seriesOf(values []string) prometheus.Metric {
	key := strings.Join(values, "\xff")
	if series, found := m.known.Load(key); found {
		return series.(prometheus.Metric)
	}
	r := m.registry
	r.mu.Lock()
	defer r.mu.Unlock()
	if series, found := m.known.Load(key); found {
		return series.(prometheus.Metric)
	}
	fits := m.count < maxSeries && r.series < maxNodeSeries
	for i, value := range values {
		// A copy holds on to no larger string of which the value is a part.
		if values[i] = otherValue; fits && len(value) <= maxValueBytes {
			values[i] = strings.Clone(value)
		} else if !m.warned {
			m.warned = true
			r.node.Log(0, slog.LevelWarn, fmt.Sprintf("metric %s counts some label values as %s: the limits are %d bytes for a value, "+
				"%d combinations for a metric and %d for the node", m.name, otherValue, maxValueBytes, maxSeries, maxNodeSeries))
		}
	}
	series, _ := m.vector.GetMetricWithLabelValues(values...) // they are valid, and as many as the labels
	if _, found := m.known.LoadOrStore(strings.Join(values, "\xff"), series); !found {
		m.count, r.series = m.count+1, r.series+1
	}
	return series
}

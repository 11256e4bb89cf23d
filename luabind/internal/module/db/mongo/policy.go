package mongo

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
	"go.mongodb.org/mongo-driver/v2/mongo/readpref"
	"go.mongodb.org/mongo-driver/v2/x/bsonx/bsoncore"
	"go.mongodb.org/mongo-driver/v2/x/mongo/driver/connstring"
)

// A policy is what a URI asks of each command. The driver applies none of it to a command that it did not build.
type policy struct {
	writeConcern   bsoncore.Document // nil for the server's default
	readConcern    bsoncore.Document
	readPreference *readpref.ReadPref // nil for the primary

	timeout       time.Duration // of a whole request
	socketTimeout time.Duration // from when a server is chosen
	writeTimeout  time.Duration // of the wait for other members

	unused []string // the URI's options that have no effect
}

// unawaitedConcern spares the commands behind a write that nobody waits for the wait for the journal and the other members.
var unawaitedConcern = bsoncore.NewDocumentBuilder().AppendInt32("w", 1).Build()

// takePolicy also removes from settings what the driver would apply wrongly.
func takePolicy(uri *connstring.ConnString, settings *options.ClientOptions) (p policy, err error) {
	// The driver would add maxTimeMS to every command, even to one that has it or must not.
	p.timeout, p.socketTimeout, settings.Timeout = uri.Timeout, uri.SocketTimeout, nil
	unknown := maps.Clone(uri.UnknownOptions)
	for _, text := range unknown["wtimeoutms"] {
		milliseconds, err := strconv.ParseUint(text, 10, 31)
		if err != nil {
			return p, fmt.Errorf("wtimeoutMS must be a number of milliseconds, got %q", text)
		}
		p.writeTimeout = time.Duration(milliseconds) * time.Millisecond
	}
	delete(unknown, "wtimeoutms")
	p.unused = slices.Collect(maps.Keys(unknown))
	for name, asked := range map[string]bool{
		"retrywrites": uri.RetryWrites, "retryreads": uri.RetryReads, "maxadaptiveretries": uri.MaxAdaptiveRetries > 0,
		"maxpoolsize": uri.MaxPoolSize > 1, "minpoolsize": uri.MinPoolSize > 0, "w=0": uri.WNumberSet && uri.WNumber == 0,
	} {
		if asked {
			p.unused = append(p.unused, name)
		}
	}
	slices.Sort(p.unused)

	var concern bson.D
	if asked := settings.WriteConcern; asked != nil {
		if asked.W == 0 {
			asked.W = 1 // with no acknowledgement, a safe_ write that failed would return true
		}
		if asked.W != nil {
			concern = append(concern, bson.E{Key: "w", Value: asked.W})
		}
		if asked.Journal != nil {
			concern = append(concern, bson.E{Key: "j", Value: *asked.Journal})
		}
	}
	if p.writeTimeout > 0 {
		concern = append(concern, bson.E{Key: "wtimeout", Value: p.writeTimeout.Milliseconds()})
	}
	if uri.ReadConcernLevel != "" {
		p.readConcern = bsoncore.NewDocumentBuilder().AppendString("level", uri.ReadConcernLevel).Build()
	}
	if asked := settings.ReadPreference; asked != nil && asked.Mode() != readpref.PrimaryMode {
		p.readPreference = asked
	}
	if concern != nil {
		p.writeConcern, err = bson.Marshal(concern)
	}
	return p, err
}

// A command is a request's document, with what decides the parts of a policy that it gets.
type command struct {
	database, name string
	body           bson.Raw
	awaited        bool
}

func (c command) has(field string) bool { return c.body.Lookup(field).Type != 0 }

func (c command) reads() bool {
	return c.name == "find" || c.name == "aggregate" || c.name == "count" || c.name == "distinct"
}

func (c command) changesDocuments() bool {
	return c.name == "insert" || c.name == "update" || c.name == "delete"
}

func (c command) writes() bool {
	switch c.name {
	case "findAndModify", "findandmodify", "bulkWrite", "create", "createIndexes", "collMod", "renameCollection",
		"drop", "dropIndexes", "dropDatabase", "createUser", "updateUser", "dropUser":
		return true
	case "aggregate":
		pipeline, _ := c.body.Lookup("pipeline").ArrayOK()
		stages, _ := pipeline.Values()
		return !c.has("explain") && slices.ContainsFunc(stages, func(value bson.RawValue) bool {
			stage, _ := value.DocumentOK()
			return stage.Lookup("$out").Type != 0 || stage.Lookup("$merge").Type != 0
		})
	}
	return c.changesDocuments()
}

// complete adds the fields that the command lacks. A transaction has its concerns as a whole, from the driver.
func (p policy) complete(c command, inTransaction bool) bson.Raw {
	var added []byte
	if p.timeout > 0 && c.name != "getMore" && !c.has("maxTimeMS") {
		added = bsoncore.AppendInt64Element(added, "maxTimeMS", p.timeout.Milliseconds())
	}
	concern := p.writeConcern
	if concern == nil && !c.awaited && c.changesDocuments() {
		concern = unawaitedConcern
	}
	if concern != nil && !inTransaction && c.writes() && !c.has("writeConcern") {
		added = bsoncore.AppendDocumentElement(added, "writeConcern", concern)
	}
	if p.readConcern != nil && !inTransaction && c.reads() && !c.has("readConcern") && !c.has("explain") {
		added = bsoncore.AppendDocumentElement(added, "readConcern", p.readConcern)
	}
	if added == nil {
		return c.body
	}
	return bsoncore.BuildDocument(nil, c.body[4:len(c.body)-1], added)
}

// endTimeout bounds a commit or an abort, to which the driver cannot add a wtimeout.
func (p policy) endTimeout() time.Duration { return cmp.Or(p.timeout, p.writeTimeout, p.socketTimeout) }

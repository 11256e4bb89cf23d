package store

import (
	"context"
	"errors"
	"fmt"
	"time"
	"unicode/utf8"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
	"go.mongodb.org/mongo-driver/v2/mongo/readpref"
	"go.mongodb.org/mongo-driver/v2/mongo/writeconcern"
	"go.mongodb.org/mongo-driver/v2/x/mongo/driver/connstring"
)

type mongoStore struct {
	client     *mongo.Client
	collection *mongo.Collection
}

type mongoDocument struct {
	// ID takes both text and binary data.
	ID      []byte `bson:"_id"`
	Version int64  `bson:"version"`
	Record  []byte `bson:"record"`
}

func (d *mongoDocument) record() (Record, error) {
	key := Split(string(d.ID))
	if d.Version <= 0 {
		return Record{}, fmt.Errorf("the document of %v has no version", key)
	}
	return Record{key, d.Version, string(d.Record)}, nil
}

// mongoID is text where BSON allows that, for those who look at the collection.
func mongoID(key Key) bson.E {
	if utf8.ValidString(key.ID) {
		return bson.E{Key: "_id", Value: key.Joined()}
	}
	return bson.E{Key: "_id", Value: []byte(key.Joined())}
}

func openMongo(ctx context.Context, url string) (Store, error) {
	parsed, err := connstring.ParseAndValidate(url)
	if err != nil {
		return nil, err
	}
	if parsed.Database == "" {
		return nil, errors.New("the URL names no database, as in mongodb://host:27017/game")
	}
	// The driver's own retry is safe: the server knows a write that it has made.
	client, err := mongo.Connect(options.Client().ApplyURI(url).SetReadPreference(readpref.Primary()))
	if err != nil {
		return nil, err
	}
	concern, err := durableConcern(ctx, client)
	s := mongoStore{client, client.Database(parsed.Database).Collection(tableName, options.Collection().SetWriteConcern(concern))}
	if err != nil {
		_ = s.Close() // it has no connection
		return nil, err
	}
	return s, nil
}

// durableConcern asks a lone server for w: 1. For a majority, MongoDB leaves the wait for the journal
// to replication, so a server that has none answers before the write is on disk.
func durableConcern(ctx context.Context, client *mongo.Client) (*writeconcern.WriteConcern, error) {
	var role struct {
		ReplicaSet string `bson:"setName"`
		Router     string `bson:"msg"`
	}
	err := client.Database("admin").RunCommand(ctx, bson.M{"isMaster": 1}).Decode(&role)
	if role.ReplicaSet == "" && role.Router == "" {
		return &writeconcern.WriteConcern{W: 1, Journal: new(true)}, err
	}
	return &writeconcern.WriteConcern{W: "majority", Journal: new(true)}, err
}

func (s mongoStore) Load(ctx context.Context, key Key) (Record, error) {
	var document mongoDocument
	if err := s.collection.FindOne(ctx, bson.D{mongoID(key)}).Decode(&document); errors.Is(err, mongo.ErrNoDocuments) {
		return Record{Key: key}, nil
	} else if err != nil {
		return Record{}, err
	}
	return document.record()
}

// Save upserts, because a bulk write reports errors one by one but matches only as a sum.
// Where the version differs, the insert that follows meets the document's own id.
func (s mongoStore) Save(ctx context.Context, writes []Write) []error {
	models := make([]mongo.WriteModel, len(writes))
	for i, w := range writes {
		models[i] = mongo.NewUpdateOneModel().SetUpsert(true).
			SetFilter(bson.D{mongoID(w.Key), {Key: "version", Value: w.Replaces}}).
			SetUpdate(bson.M{"$set": bson.D{{Key: "version", Value: w.Version}, {Key: "record", Value: []byte(w.Data)}}})
	}
	_, err := s.collection.BulkWrite(ctx, models, options.BulkWrite().SetOrdered(false))
	some, ok := errors.AsType[mongo.BulkWriteException](err)
	if !ok || some.WriteConcernError != nil {
		return forAll(writes, err)
	}
	results := make([]error, len(writes))
	for _, failed := range some.WriteErrors {
		if results[failed.Index] = failed.WriteError; mongo.IsDuplicateKeyError(failed.WriteError) {
			results[failed.Index] = ErrConflict
		}
	}
	return results
}

func (s mongoStore) Scan(ctx context.Context, visit func(Record) error) error {
	cursor, err := s.collection.Find(ctx, bson.D{}, options.Find().SetSort(bson.M{"_id": 1}))
	if err != nil {
		return err
	}
	defer func() { _ = cursor.Close(ctx) }() // the server drops it in time
	for cursor.Next(ctx) {
		var document mongoDocument
		if err := cursor.Decode(&document); err != nil {
			return err
		}
		record, err := document.record()
		if err == nil {
			err = visit(record)
		}
		if err != nil {
			return err
		}
	}
	return cursor.Err()
}

// Doubts has none, since a server refuses a write concern that it cannot meet.
func (mongoStore) Doubts(context.Context) []string { return nil }

func (s mongoStore) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	return s.client.Disconnect(ctx)
}

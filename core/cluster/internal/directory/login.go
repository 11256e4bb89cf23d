package directory

import (
	"context"
	"errors"
	"sync/atomic"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
)

// A login puts a token on each request, and gets a new one when etcd refuses it. The client's own
// would log in for every renewal of the lease. It also sends the old token along as it logs in, which
// etcd 3.4 refuses, so a node whose token a restart has lost would never get back in.
type login struct {
	user, password string
	auth           clientv3.Auth
	token          atomic.Value // string
}

func (l *login) dialOptions() []grpc.DialOption {
	return []grpc.DialOption{grpc.WithPerRPCCredentials(l), grpc.WithChainUnaryInterceptor(l.intercept)}
}

func (l *login) RequireTransportSecurity() bool { return false }

func (l *login) GetRequestMetadata(ctx context.Context, _ ...string) (map[string]string, error) {
	request, _ := credentials.RequestInfoFromContext(ctx)
	token, _ := l.token.Load().(string)
	if token == "" || request.Method == etcdserverpb.Auth_Authenticate_FullMethodName {
		return nil, nil
	}
	return map[string]string{rpctypes.TokenFieldNameGRPC: token}, nil
}

// refresh does nothing without a user, or if etcd asks for none.
func (l *login) refresh(ctx context.Context) error {
	if l.user == "" {
		return nil
	}
	reply, err := l.auth.Authenticate(ctx, l.user, l.password)
	if errors.Is(err, rpctypes.ErrAuthNotEnabled) {
		l.token.Store("")
		return nil
	}
	if err == nil {
		l.token.Store(reply.Token)
	}
	return err
}

// attempt makes a request, and once more if it needs a new token.
func (l *login) attempt(ctx context.Context, request func() error) error {
	err := request()
	switch rpctypes.Error(err) {
	case rpctypes.ErrInvalidAuthToken, rpctypes.ErrAuthOldRevision, rpctypes.ErrUserEmpty:
		if err = l.refresh(ctx); err == nil {
			err = request()
		}
	}
	return err
}

func (l *login) intercept(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
	if method == etcdserverpb.Auth_Authenticate_FullMethodName {
		return invoke(ctx, method, request, reply, conn, options...)
	}
	return l.attempt(ctx, func() error { return invoke(ctx, method, request, reply, conn, options...) })
}

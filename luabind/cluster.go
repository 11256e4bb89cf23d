package luabind

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"reflect"
	"strings"
	"time"

	"luanet/core/cluster"
	"luanet/luabind/internal/host"
	"luanet/luabind/internal/host/tlsfiles"
	clustermodule "luanet/luabind/internal/module/cluster"
)

// Shorter times would take a busy peer for a dead one. etcd itself grants no shorter lease.
const (
	leastPeerTimeout = 200 * time.Millisecond
	leastLease       = 2 * time.Second
)

// A ClusterConfig is the [cluster] table, which docs/cluster.md describes.
type ClusterConfig struct {
	File  string            `toml:"file" path:"true"`
	Nodes map[string]string `toml:"nodes"`

	Name      string `toml:"name"`
	Listen    string `toml:"listen"`
	Advertise string `toml:"advertise"`

	PeerTimeout Duration `toml:"peer_timeout"`
	MaxMessage  Size     `toml:"max_message"`
	MaxQueued   Size     `toml:"max_queued"`

	TLSCert string `toml:"tls_cert" path:"true"`
	TLSKey  string `toml:"tls_key" path:"true"`
	TLSCA   string `toml:"tls_ca" path:"true"`
	TLSName string `toml:"tls_name"`

	Etcd         []string `toml:"etcd"`
	Prefix       string   `toml:"prefix"`
	Lease        Duration `toml:"lease"`
	EtcdUser     string   `toml:"etcd_user"`
	EtcdPassword string   `toml:"etcd_password"`
	EtcdCert     string   `toml:"etcd_cert" path:"true"`
	EtcdKey      string   `toml:"etcd_key" path:"true"`
	EtcdCA       string   `toml:"etcd_ca" path:"true"`
}

// UnmarshalText reads skynet's own form of the setting, cluster = "file".
func (c *ClusterConfig) UnmarshalText(text []byte) error {
	c.File = string(text)
	return nil
}

// joinCluster leaves a node with no cluster settings alone.
func (c *Config) joinCluster(node *host.Node) error {
	if err := c.checkMaster(); err != nil || reflect.ValueOf(c.Cluster).IsZero() {
		return err
	}
	settings, err := c.Cluster.settings()
	if err != nil {
		return err
	}
	return clustermodule.Start(node, settings)
}

// checkMaster refuses a slave of skynet's master process, which would otherwise run alone and miss its peers.
func (c *Config) checkMaster() error {
	master, standalone := c.Env["master"], c.Env["standalone"]
	_, masterPort, _ := net.SplitHostPort(master)
	if master == "" || c.Harbor == 0 || len(c.Cluster.Etcd) > 0 || standalone != "" && strings.HasSuffix(standalone, ":"+masterPort) {
		return nil
	}
	return fmt.Errorf(`master = %q points at another node, but luanet's harbors find each other through etcd.
Keep the harbor id, and give each node these settings, in a luanet.toml beside its config or in a file named by --config:

[cluster]
name = "harbor%d"
etcd = ["127.0.0.1:2379"]`, master, c.Harbor)
}

func (c *ClusterConfig) check() error {
	usesEtcd, timeout, lease := len(c.Etcd) > 0, time.Duration(c.PeerTimeout), time.Duration(c.Lease)
	switch {
	case usesEtcd && c.Name == "":
		return errors.New("cluster.etcd needs cluster.name, by which the other nodes call this one")
	case !usesEtcd && (c.Advertise+c.Prefix+c.EtcdUser+c.EtcdPassword+c.EtcdCert+c.EtcdKey+c.EtcdCA != "" || lease != 0):
		return errors.New("cluster.advertise, prefix, lease and the etcd_ keys need cluster.etcd")
	case (c.EtcdUser == "") != (c.EtcdPassword == ""):
		return errors.New("cluster.etcd_user and cluster.etcd_password go together")
	case (c.EtcdCert == "") != (c.EtcdKey == ""):
		return errors.New("cluster.etcd_cert and cluster.etcd_key go together")
	case c.TLSCert+c.TLSKey+c.TLSCA+c.TLSName != "" && (c.TLSCert == "" || c.TLSKey == "" || c.TLSCA == ""):
		return errors.New("TLS between nodes needs cluster.tls_cert, cluster.tls_key and cluster.tls_ca")
	case timeout != 0 && timeout < leastPeerTimeout:
		return fmt.Errorf("cluster.peer_timeout is %v, and must be %v at least", timeout, leastPeerTimeout)
	case lease != 0 && (lease < leastLease || lease%time.Second != 0):
		return fmt.Errorf("cluster.lease is %v, and must be whole seconds, %v at least", lease, leastLease)
	case c.MaxMessage > cluster.DefaultMaxMessage:
		return fmt.Errorf("cluster.max_message is above %d MiB, the limit of any message", cluster.DefaultMaxMessage>>20)
	}
	if err := cluster.CheckAddress(c.Listen); err != nil && c.Listen != "" {
		return fmt.Errorf("cluster.listen: %w", err)
	}
	for _, endpoint := range c.Etcd {
		// etcd's client would drop TLS without a word.
		if strings.HasPrefix(endpoint, "http://") && c.EtcdCert+c.EtcdCA != "" {
			return fmt.Errorf("cluster.etcd has %q, but its certificates are set: write https://", endpoint)
		}
	}
	return nil
}

func (c *ClusterConfig) settings() (s clustermodule.Settings, err error) {
	if err := c.check(); err != nil {
		return s, err
	}
	s.Nodes = c.Nodes
	s.Links = cluster.Options{PeerTimeout: time.Duration(c.PeerTimeout), MaxMessage: int(c.MaxMessage), MaxQueued: int(c.MaxQueued)}
	s.Member = cluster.Membership{
		Name: c.Name, Listen: c.Listen, Advertise: c.Advertise,
		Endpoints: c.Etcd, User: c.EtcdUser, Password: c.EtcdPassword, Prefix: c.Prefix, Lease: time.Duration(c.Lease),
	}
	if s.Member.TLS, err = readTLS("cluster.etcd", c.EtcdCert, c.EtcdKey, c.EtcdCA); err != nil {
		return s, err
	}
	if s.Links.TLS, err = readTLS("cluster.tls", c.TLSCert, c.TLSKey, c.TLSCA); s.Links.TLS != nil {
		mutual := s.Links.TLS
		mutual.ClientAuth, mutual.ClientCAs = tls.RequireAndVerifyClientCert, mutual.RootCAs
		mutual.ServerName, mutual.MinVersion = c.TLSName, tls.VersionTLS13
	}
	return s, err
}

// readTLS returns nil if no file is named. The keys of the settings begin with prefix.
func readTLS(prefix, certFile, keyFile, caFile string) (*tls.Config, error) {
	if certFile == "" && caFile == "" {
		return nil, nil
	}
	config := &tls.Config{}
	if certFile != "" {
		if err := tlsfiles.SetCertificate(config, certFile, keyFile); err != nil {
			return nil, fmt.Errorf("%s_cert and %[1]s_key: %w", prefix, err)
		}
	}
	if caFile != "" {
		if err := tlsfiles.Trust(config, caFile); err != nil {
			return nil, fmt.Errorf("%s_ca: %w", prefix, err)
		}
	}
	return config, nil
}

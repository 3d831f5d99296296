package cluster

import (
	"context"
	"errors"
	"os"
)

// SnapshotEtcd copies the cluster's whole state, for which it stops etcd and the API server for a moment.
// The function that it returns takes the cluster back there, resource versions and all.
func (c *Cluster) SnapshotEtcd(ctx context.Context) (restore func(context.Context) error, err error) {
	data, snapshot := c.Path("etcd"), c.Path("etcd-snapshot")
	restore = func(ctx context.Context) error {
		return c.whileStopped(ctx, func() error { return errors.Join(os.RemoveAll(data), os.Rename(snapshot, data)) })
	}
	return restore, c.whileStopped(ctx, func() error { return os.CopyFS(snapshot, os.DirFS(data)) })
}

func (c *Cluster) whileStopped(ctx context.Context, work func() error) error {
	if err := errors.Join(c.apiServer.Kill(), c.etcd.Kill(), os.Remove(c.Path(etcdSocket)), work()); err != nil {
		return err
	}
	if err := c.startEtcd(ctx); err != nil {
		return err
	}
	return c.startAPIServer(ctx)
}

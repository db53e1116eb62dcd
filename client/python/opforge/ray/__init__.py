"""Clusters on Ray, which schedules the servers and restarts any that die.

with opforge.ray.cluster(ps=1, workers=2, plugins=["my_op.so"]) as cluster:
    session = opforge.Session(graph, cluster.target)
"""

from opforge.ray._cluster import Cluster, cluster

__all__ = ["Cluster", "cluster"]

# SPDX-License-Identifier: GPL-2.0
"""What is measured, against what, and the target."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Row:
    """Two series of a measurement, which is a measure_NAME function of measure.sh."""

    measurement: str
    work: str
    unit: str
    against: str = ""           # a key of PEERS
    least: float = 0            # the bounds on softib / peer; 0 for none
    most: float = 0


PEERS = {"rxe": "rxe", "copy": "one kernel copy", "stock": "the stock module", "veth": "veth",
         "ibsim": "ibsim", "small": "1 MiB", "one_qp": "one QP", "one_switch": "one switch",
         "unloaded": "no modules"}

ROWS = (
    Row("write", "`ib_write_bw`, 1 MiB", "MiB/s", "rxe", least=12),
    Row("read", "`ib_read_bw`, 1 MiB", "MiB/s", "rxe", least=12),
    Row("send", "`ib_send_bw`, 1 MiB", "MiB/s", "rxe", least=12),
    Row("write", "`ib_write_bw`, 1 MiB", "MiB/s", "copy", least=0.7),
    Row("read", "`ib_read_bw`, 1 MiB", "MiB/s", "copy", least=0.7),
    Row("send", "`ib_send_bw`, 1 MiB", "MiB/s", "copy", least=0.7),
    Row("rate", "`ib_write_bw`, 64 B", "messages/s", "rxe", least=5),
    Row("latency", "`ib_send_lat`, 64 B", "µs", "rxe", most=0.25),
    Row("cable", "`ib_write_bw`, 64 KiB, UDP cable", "MiB/s", "rxe", least=1.5),
    Row("connected", "TCP, connected mode", "MiB/s", "stock", least=1.2),
    Row("connected", "TCP, connected mode", "MiB/s", "veth"),
    Row("datagram", "TCP, datagram mode", "MiB/s", "stock", least=1),
    Row("ping", "`ping` round trip", "µs", "stock", most=1),
    Row("rmpp", "RMPP, 4 MiB each way", "MiB/s", "stock", least=1.5),
    Row("rmpp_size", "RMPP, 16 MiB each way", "ms/MiB", "small", least=0.75, most=1.25),
    Row("sm", "OpenSM to SUBNET UP, 648 HCAs", "s", "ibsim", most=0.5),
    Row("sm.discover", "`ibnetdiscover`, 648 HCAs", "s", "ibsim", most=0.5),
    Row("qps", "RDMA WRITE, 64 KiB, 1,000 QPs", "MiB/s", "one_qp", least=0.8),
    Row("hops", "`ib_write_bw`, 64 KiB, five switches", "MiB/s", "one_switch", least=0.8),
    Row("idle", "Idle fabric", "context switches/s", "unloaded"),
    Row("memory.hca", "Memory of an attached HCA", "KiB"),
    Row("memory.qp", "Memory of an RC QP, 128 entries each way", "KiB"),
    Row("memory.ring", "Memory of an `ibN`'s first connected peer", "KiB"),
    Row("memory.connection", "Memory of a further connection, both ends", "KiB"),
)

# A measurement may give several results, named MEASUREMENT.PART.
MEASUREMENTS = tuple(dict.fromkeys(row.measurement.partition(".")[0] for row in ROWS))
TWO_GUESTS = ("cable",)

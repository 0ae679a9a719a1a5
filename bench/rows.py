# SPDX-License-Identifier: GPL-2.0
"""What is measured, and against what."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Row:
    """Two series of a measurement, which is a measure_NAME function of measure.sh."""

    measurement: str
    work: str
    unit: str
    against: str = ""           # a key of PEERS


PEERS = {"rxe": "rxe", "copy": "the fastest copy", "stock": "the stock module", "veth": "veth",
         "ibsim": "ibsim", "small": "1 MiB", "one_qp": "one QP", "one_switch": "one switch",
         "unloaded": "no modules", "theory": "theory",
         "opensm": "OpenSM's user time", "own": "our own HCAs", "pinned": "pinned memory",
         "link": "TCP on the link", "polled": "TCP, beside polling", "tenth": "64 CAs"}

ROWS = (
    Row("write", "`ib_write_bw`, 1 MiB", "MiB/s", "rxe"),
    Row("read", "`ib_read_bw`, 1 MiB", "MiB/s", "rxe"),
    Row("send", "`ib_send_bw`, 1 MiB", "MiB/s", "rxe"),
    Row("write", "`ib_write_bw`, 1 MiB", "MiB/s", "copy"),
    Row("read", "`ib_read_bw`, 1 MiB", "MiB/s", "copy"),
    Row("send", "`ib_send_bw`, 1 MiB", "MiB/s", "copy"),
    Row("rate", "`ib_write_bw`, 64 B", "messages/s", "rxe"),
    Row("rate.lists", "`ib_write_bw`, 64 B, in lists of 32", "messages/s", "rxe"),
    Row("lists.send", "`ib_send_bw`, 64 B, in lists of 32", "messages/s", "rxe"),
    Row("lists.read", "`ib_read_bw`, 64 B, in lists of 32", "messages/s", "rxe"),
    Row("latency", "`ib_send_lat`, 64 B", "µs", "rxe"),
    Row("latency.events", "`ibv_rc_pingpong -e`, 64 B", "µs", "rxe"),
    *(Row(f"atomics.{depth}", f"`ib_atomic_bw`, {depth} outstanding", "messages/s", "rxe")
      for depth in (1, 16)),
    *(Row(f"ud.{size}", f"`ib_send_lat`, UD, {size:,} B", "µs", "rxe") for size in (200, 2000)),
    *(Row(f"objects.{kind.lower()}.{count}", f"Creating and destroying {count:,} {kind}s",
          "objects/s", "rxe")
      for kind in ("QP", "CQ", "MR") for count in (100, 1000)),
    *(Row(f"connections.{count}", f"{count} rdma_cm connections", "connections/s", "rxe")
      for count in (20, 200)),
    *(Row(f"multicast.{count}", f"Multicast of 1,000 B to {count} QPs", "receives/s", "rxe")
      for count in (2, 20)),
    Row("nvme.4", "NVMe over RDMA, reads of 4 KiB", "MiB/s", "rxe"),
    Row("nvme.1024", "NVMe over RDMA, reads of 1 MiB", "MiB/s", "rxe"),
    Row("testing.fault", "`ib_write_bw`, 64 KiB, one drop in a million", "MiB/s", "rxe"),
    Row("testing.strict", "`ib_write_bw`, 64 KiB, `--strict`", "MiB/s", "rxe"),
    Row("testing.capture", "`ib_write_bw`, 64 KiB, captured", "MiB/s", "rxe"),
    Row("testing.missed", "What that capture misses, of 80,000 data packets", "packets"),
    Row("testing.paging", "`ib_write_bw`, 64 KiB, on-demand memory", "MiB/s", "pinned"),
    Row("cable", "`ib_write_bw`, 64 KiB, UDP cable", "MiB/s", "rxe"),
    Row("cable", "`ib_write_bw`, 64 KiB, UDP cable", "MiB/s", "link"),
    Row("cable", "`ib_write_bw`, 64 KiB, UDP cable", "MiB/s", "polled"),
    Row("connected", "TCP, connected mode", "MiB/s", "stock"),
    Row("connected", "TCP, connected mode", "MiB/s", "veth"),
    Row("datagram", "TCP, datagram mode", "MiB/s", "stock"),
    Row("datagram", "TCP, datagram mode", "MiB/s", "veth"),
    Row("ping", "`ping` round trip", "µs", "stock"),
    Row("four", "TCP, from four peers to one", "MiB/s", "stock"),
    Row("four.udp", "UDP, 64 B, from four peers to one", "packets/s", "stock"),
    Row("four.ping", "`ping` beside TCP to another peer", "µs", "stock"),
    *(Row(f"peers.{count}{part}", f"{work} {count} peers", unit)
      for count in (20, 200)
      for part, work, unit in (("", "Connecting both ways with", "s"),
                               (".memory", "Memory of the rings and connections for", "KiB"))),
    Row("rmpp", "RMPP, 4 MiB each way", "MiB/s", "stock"),
    Row("rmpp_size", "RMPP, 16 MiB each way", "ms/MiB", "small"),
    *(Row(f"sm.{part}.{hcas}", f"{work}, {hcas} HCAs", unit, "ibsim")
      for part, work, unit in (("up", "OpenSM to SUBNET UP", "s"),
                               ("discover", "`ibnetdiscover`", "s"),
                               ("paths", "SA path queries", "queries/s"))
      for hcas in (72, 648)),
    *(Row(f"commands.{command}", f"`softib {command}`, 640 CAs", "ms", "tenth")
      for command in ("exec", "apply", "audit", "down")),
    Row("up", "`softib up`, 3,456 CAs", "s", "opensm"),
    Row("qps", "RDMA WRITE, 64 KiB, 1,000 QPs", "MiB/s", "one_qp"),
    Row("hops", "`ib_write_bw`, 64 KiB, five switches", "MiB/s", "one_switch"),
    Row("idle", "Idle fabric", "context switches/s", "unloaded"),
    Row("memory.hca", "Memory of an attached HCA", "KiB"),
    Row("memory.qp", "Memory of an RC QP, 128 entries each way", "KiB"),
    Row("memory.ring", "Memory of an `ibN`'s first connected peer", "KiB"),
    Row("memory.connection", "Memory of a further connection, both ends", "KiB"),
    *(Row(measurement, f"Paced: {work}", unit, "theory")
      for measurement, work, unit in (
          ("link", "one flow", "Mbit/s"),
          ("link.narrow", "one flow through a 1x link", "Mbit/s"),
          ("incast.2", "each of two senders to one host", "Mbit/s"),
          ("incast.4", "each of four senders to one host", "Mbit/s"),
          ("victim", "the victim of an incast", "Mbit/s"),
          ("victim.vl", "the victim, on another VL", "Mbit/s"),
          ("victim.cc", "the victim, with congestion control", "Mbit/s"),
          ("weights.3", "the VL of weight 192", "Mbit/s"),
          ("weights.1", "the VL of weight 64", "Mbit/s"),
          ("bisection.1", "across a full fat tree", "Mbit/s"),
          ("bisection.2", "across a 2:1 fat tree", "Mbit/s"),
          ("ring", "a `minhop` ring stands still between discards for", "s"),
          ("ring.updn", "an `updn` ring carries, with no discard", "flows"),
          ("ring.dfsssp", "a `dfsssp` ring carries, with no discard", "flows"))),
    Row("scheduler", "Paced: the most that the scheduler moves", "packet hops/s"),
    Row("connectx.write", "ConnectX: `ib_write_bw`, 1 MiB", "MiB/s", "rxe"),
    Row("connectx.lists", "ConnectX: `ib_write_bw`, 64 B, in lists of 32", "messages/s", "rxe"),
    Row("connectx.trip", "ConnectX: `ibv_rc_pingpong -e`, 64 B", "µs", "rxe"),
    *(Row(f"connectx_verbs.{verb}", f"ConnectX: `ib_{verb}_bw`, 64 B, in lists of 32",
          "messages/s", "rxe") for verb in ("send", "read")),
    Row("connectx_verbs.fault", "ConnectX: 64 KiB writes, one drop in a million", "MiB/s", "rxe"),
    Row("connectx_verbs.capture", "ConnectX: 64 KiB writes, captured", "MiB/s", "rxe"),
    Row("connectx_verbs.missed", "ConnectX: what that capture misses", "packets"),
    Row("connectx_rmpp", "ConnectX: RMPP, 4 MiB each way", "MiB/s", "stock"),
    Row("connectx_scheduler", "ConnectX: the most that the scheduler moves", "packet hops/s",
        "own"),
    Row("connectx_four.one", "ConnectX: TCP, connected mode", "MiB/s", "stock"),
    Row("connectx_four", "ConnectX: TCP, from four peers to one", "MiB/s", "stock"),
    Row("connectx_four.udp", "ConnectX: UDP, 64 B, from four peers to one", "packets/s", "stock"),
    Row("connectx_four.ping", "ConnectX: `ping` beside TCP to another peer", "µs", "stock"),
    Row("connectx_idle.2", "ConnectX: an idle fabric of two", "% of a CPU", "own"),
    Row("connectx_idle.8", "ConnectX: an idle fabric of eight", "% of a CPU", "own"),
    Row("connectx_up", "ConnectX: `softib up` with two", "s", "own"),
)

# A measurement may give several results, named MEASUREMENT.PART.
MEASUREMENTS = tuple(dict.fromkeys(row.measurement.partition(".")[0] for row in ROWS))
TWO_GUESTS = ("cable",)

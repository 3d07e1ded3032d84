"""A site's end: a SuperNode that hands each message to Understudy, and listens on no port.

By default a SuperNode runs whatever app its SuperLink sends, which would give the coordinator the
site's records. This one runs with process isolation and no SuperExec, so nothing that it receives
is ever run. The ClientApp below, from this machine's own disk, answers in its place.
"""

import os
import queue
import ssl
import threading
import time
import traceback
from email.utils import parsedate_to_datetime
from typing import Any

import httpx
from flwr.app import Context, Error, Message, RecordDict
from flwr.clientapp import ClientApp
from flwr.common.constant import ISOLATION_MODE_PROCESS, ErrorCode
from flwr.supercore.inflatable.inflatable_object import get_object_tree
from flwr.supercore.object_store import ObjectStoreFactory
from flwr.supernode import start_client_internal as supernode
from flwr.supernode.nodestate import NodeState, NodeStateFactory

from . import parcel
from .keys import load_key
from .pipe import Pipe, Trouble

TICK = 0.02
SLOWEST_POLL = 0.4
RECONNECT_SECONDS = 60
LEAVING_SECONDS = 2
CLOCK_TOLERANCE = 300


class Leave(BaseException):
    """Ends the SuperNode's loop, which then signs off at the SuperLink."""


class Relay:
    def __init__(self, pipe: Pipe) -> None:
        self.pipe = pipe
        self.answers: queue.Queue[bytes | None] = queue.Queue()
        self.leaving = threading.Event()
        self.answered = threading.Event()
        self.lock = threading.Lock()
        self.connected = False
        self.last_message = time.monotonic()
        self.app = ClientApp()
        self.app.query("letter")(self.on_letter)
        self.app.query("goodbye")(self.on_goodbye)

    def listen(self) -> None:
        while frame := self.pipe.read():
            self.answers.put(frame.payload)
        self.answers.put(None)
        self.leaving.set()
        time.sleep(LEAVING_SECONDS if self.connected else 0)
        os._exit(0)

    def note_connection(self) -> None:
        with self.lock:
            if not self.connected:
                self.connected = True
                self.pipe.write("connected")

    def on_letter(self, message: Message, _context: Context) -> Message:
        self.note_connection()
        self.pipe.write("letter", parcel.unwrap(message))
        answer = self.answers.get()
        if answer is None:
            self.answers.put(None)
            raise EOFError("Understudy has left the study.")
        return Message(parcel.wrap(answer), reply_to=message)

    def on_goodbye(self, message: Message, _context: Context) -> Message:
        self.note_connection()
        self.pipe.write("goodbye")
        return Message(RecordDict(), reply_to=message)

    def answer(self, state: NodeState, header: Message) -> Message:
        try:
            while not (message := parcel.take(state.object_store, header.metadata.message_id)):
                time.sleep(TICK)
            context = Context(header.metadata.run_id, state.get_node_id(), {}, RecordDict(), {})
            return self.app(message, context)
        except Exception:
            # The reason stays in this machine's log.
            traceback.print_exc()
            return Message(Error(ErrorCode.CLIENT_APP_RAISED_EXCEPTION), reply_to=header)

    def work(self, state: NodeState) -> None:
        while True:
            time.sleep(TICK)
            for header in state.get_messages_legacy(is_reply=False, limit=1):
                state.record_message_processing_start(header.metadata.message_id)
                reply = self.answer(state, header)
                state.record_message_processing_end(header.metadata.message_id)
                contents = parcel.contents_of(reply)
                state.object_store.preregister(header.metadata.run_id, get_object_tree(reply))
                for name, content in contents.items():
                    state.object_store.put(name, content)
                state.store_message(reply)
                self.answered.set()

    def sleep(self, seconds: float) -> None:
        """Stands in for time.sleep() in the SuperNode's loop, whose fixed waits would add over
        three seconds to every round. It waits under a second for a reply, and longer when idle."""
        self.note_connection()
        if seconds < 1:
            self.answered.wait(seconds)
            self.answered.clear()
            self.last_message = time.monotonic()
            return
        idle = time.monotonic() - self.last_message
        if self.leaving.wait(min(SLOWEST_POLL, 2 * TICK + idle / 4)):
            raise Leave


def wait_for_link(address: str, certificate: str) -> None:
    """Returns once the coordinator's machine has shown the study's certificate and its clock."""
    with httpx.Client(verify=ssl.create_default_context(cadata=certificate)) as client:
        while True:
            try:
                theirs = parsedate_to_datetime(client.get(f"https://{address}/").headers["date"])
                ahead = round(time.time() - theirs.timestamp())
                if abs(ahead) > CLOCK_TOLERANCE:
                    raise Trouble("clock", ahead)
                return
            except httpx.TransportError as error:
                if "CERTIFICATE_VERIFY_FAILED" in str(error):
                    raise Trouble("certificate", error) from error
            time.sleep(SLOWEST_POLL)


def run_node(pipe: Pipe, settings: dict[str, Any]) -> None:
    proxy_exceptions = os.environ.get("no_proxy", os.environ.get("NO_PROXY", ""))
    os.environ["no_proxy"] = proxy_exceptions + ",localhost,127.0.0.1,::1"
    relay = Relay(pipe)
    threading.Thread(target=relay.listen, daemon=True).start()
    wait_for_link(settings["address"], settings["certificate"])

    states = NodeStateFactory(objectstore_factory=ObjectStoreFactory())
    threading.Thread(target=relay.work, args=(states.state(),), daemon=True).start()
    key = load_key(settings["node_key"])
    vars(supernode)["time"] = relay
    try:
        supernode.start_client_internal(
            state_factory=states,
            server_address=settings["address"],
            node_config={},
            root_certificates=settings["certificate"].encode(),
            insecure=False,
            authentication_keys=(key, key.public_key()),
            max_wait_time=RECONNECT_SECONDS,
            isolation=ISOLATION_MODE_PROCESS,
        )
    except Leave:
        return
    except SystemExit as error:
        raise Trouble("lost" if relay.connected else "refused") from error
    raise Trouble("lost")

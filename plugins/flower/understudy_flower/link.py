"""The coordinator's end: a SuperLink with TLS that admits the study's nodes and no others.

Flower serves its Control API, which registers nodes and starts code, on the nodes' port, and its
open-source edition lets anyone call it. So only the Fleet API is served here, and the nodes and the
run are put straight into the SuperLink's state, which is in memory.
"""

import io
import queue
import socket
import tempfile
import threading
import time
import traceback
import zipfile
from pathlib import Path
from typing import Any

import uvicorn
from flwr.app import Message
from flwr.app.message import remove_content_from_message
from flwr.common import constant
from flwr.server.superlink.linkstate import LinkState
from flwr.supercore.constant import NOOP_FEDERATION_ID, TaskType
from flwr.supercore.fab import Fab
from flwr.supercore.inflatable.inflatable_object import get_object_tree
from flwr.supercore.task_identity import TaskIdentity
from flwr.superlink.main import create_app
from flwr.superlink.routers.fleet import node_auth
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from . import parcel
from .node import CLOCK_TOLERANCE
from .pipe import Frame, Pipe, Trouble

TICK = 0.02
GOODBYE_SECONDS = 0.7
# Understudy gives up on a site by its own clock, long before this.
LIFETIME = 30 * 24 * 3600.0

# A run needs an app bundle. This one has no code, and no node would run it if it had.
MANIFEST = """
[project]
name = "understudy"
version = "1.0.0"
[tool.flwr.app]
publisher = "understudy"
[tool.flwr.app.components]
serverapp = "none:none"
clientapp = "none:none"
"""


def fleet_only(app: ASGIApp) -> ASGIApp:
    async def gate(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["path"].startswith("/v1/fleet/"):
            await app(scope, receive, send)
        else:
            await Response(status_code=404)(scope, receive, send)

    return gate


def serve(app: ASGIApp, settings: dict[str, Any]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        certificate, key = Path(folder, "certificate.pem"), Path(folder, "key.pem")
        certificate.write_text(settings["certificate"])
        key.write_text(settings["tls_key"])
        config = uvicorn.Config(
            fleet_only(app),
            ssl_certfile=certificate,
            ssl_keyfile=key,
            lifespan="off",
            ws="none",
            access_log=False,
        )
        config.load()
    try:
        family, *_, address = socket.getaddrinfo(settings["host"], settings["port"])[0]
        listener = socket.create_server(address[:2], family=family)
    except OSError as error:
        raise Trouble("listen", error.strerror) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    threading.Thread(target=uvicorn.Server(config).run, args=([listener],), daemon=True).start()


class Post:
    """One Flower run, in which each site has at most one letter to answer."""

    def __init__(self, state: LinkState, pipe: Pipe, node_keys: list[str]) -> None:
        self.state = state
        self.pipe = pipe
        owner = (constant.NOOP_FLWR_AID, constant.NOOP_ACCOUNT_NAME)
        self.nodes = [
            state.create_node(*owner, key.encode(), constant.HEARTBEAT_DEFAULT_INTERVAL)
            for key in node_keys
        ]
        bundle = io.BytesIO()
        with zipfile.ZipFile(bundle, "w") as archive:
            archive.writestr("pyproject.toml", MANIFEST)
        self.run = state.create_run(
            fab_id="understudy/understudy",
            fab_version="1.0.0",
            fab_hash=state.store_fab(Fab("", bundle.getvalue(), {})),
            override_config={},
            federation_id=NOOP_FEDERATION_ID,
            federation_config=None,
            flwr_aid=constant.NOOP_FLWR_AID,
            primary_task_type=TaskType.SERVER_APP,
        )
        self.task = state.get_run_info(run_ids=[self.run])[0].primary_task_id or 0
        state.claim_task(self.task)
        state.activate_task(self.task)
        TaskIdentity.run_id = self.run
        TaskIdentity.task_id = self.task
        TaskIdentity.node_id = constant.SUPERLINK_NODE_ID
        self.online: list[int] = []
        self.letters: dict[str, int] = {}  # The site of each letter that awaits its reply.
        self.replies: dict[str, str] = {}  # The reply to a letter, while its parts arrive.

    def send(self, site: int, kind: str, payload: bytes) -> None:
        message = Message(parcel.wrap(payload), self.nodes[site], kind, ttl=LIFETIME)
        contents = parcel.contents_of(message)
        store = self.state.object_store
        store.preregister(self.run, get_object_tree(message))
        for name, content in contents.items():
            store.put(name, content)
        if self.state.store_message_ins(remove_content_from_message(message)):
            self.letters[message.metadata.message_id] = site
        else:
            self.pipe.write("lost", site=site)

    def watch(self) -> None:
        self.state.acknowledge_task_heartbeat(self.task)
        nodes = self.state.get_nodes(self.run)
        online = [site for site, node in enumerate(self.nodes) if node in nodes]
        if online != self.online:
            self.online = online
            self.pipe.write("online", sites=online)

    def collect(self) -> None:
        for header in self.state.get_message_res(set(self.letters) - set(self.replies), self.run):
            self.replies[header.metadata.reply_to_message_id] = header.metadata.message_id
        for letter, site in list(self.letters.items()):
            try:
                reply = None
                if letter in self.replies:
                    reply = parcel.take(self.state.object_store, self.replies[letter])
                if reply is None and site in self.online:
                    continue
                if reply is None or reply.has_error():
                    self.pipe.write("lost", site=site)
                else:
                    self.pipe.write("reply", parcel.unwrap(reply), site=site)
            except Exception:
                # Whatever one site sends, the others go on.
                traceback.print_exc()
                self.pipe.write("lost", site=site)
            del self.letters[letter]
            self.replies.pop(letter, None)
            self.state.delete_messages({letter})

    def say_goodbye(self) -> None:
        for site in self.online:
            self.send(site, parcel.GOODBYE, b"")
        deadline = time.monotonic() + GOODBYE_SECONDS
        while self.state.get_nodes(self.run) and time.monotonic() < deadline:
            time.sleep(TICK)


def run_link(pipe: Pipe, settings: dict[str, Any]) -> None:
    # Flower by itself allows a node's clock to be five minutes slow, but only five seconds fast.
    vars(node_auth).update(SYSTEM_TIME_TOLERANCE=CLOCK_TOLERANCE + 10, TIMESTAMP_TOLERANCE=0)
    app = create_app()
    app.state.enable_supernode_auth = True
    post = Post(app.state.linkstate_factory.state(), pipe, settings["node_keys"])
    serve(app, settings)
    pipe.write("listening")
    frames: queue.Queue[Frame | None] = queue.Queue()

    def listen() -> None:
        while frame := pipe.read():
            frames.put(frame)
        frames.put(None)

    threading.Thread(target=listen, daemon=True).start()
    while True:
        post.watch()
        post.collect()
        try:
            frame = frames.get(timeout=TICK if post.letters else 10 * TICK)
        except queue.Empty:
            continue
        if frame is None:
            post.say_goodbye()
            return
        post.send(frame.fields["site"], parcel.LETTER, frame.payload)

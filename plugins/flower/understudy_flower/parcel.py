"""Understudy's bytes as Flower messages, and those in Flower's object store."""

from typing import cast

from flwr.app import ConfigRecord, Message, RecordDict
from flwr.supercore.inflatable.inflatable_object import get_all_nested_objects, iterate_object_tree
from flwr.supercore.inflatable.inflatable_utils import inflate_object_from_contents
from flwr.supercore.object_store import NoObjectInStoreError, ObjectStore

LETTER = "query.letter"
GOODBYE = "query.goodbye"
CHUNK = 4 << 20


def wrap(payload: bytes) -> RecordDict:
    # Each record travels in a request of its own, so a message may have any size.
    chunks = (payload[start : start + CHUNK] for start in range(0, len(payload), CHUNK))
    return RecordDict({str(i): ConfigRecord({"bytes": chunk}) for i, chunk in enumerate(chunks)})


def unwrap(message: Message) -> bytes:
    records = message.content.config_records
    return b"".join(cast(bytes, records[str(i)]["bytes"]) for i in range(len(records)))


def contents_of(message: Message) -> dict[str, bytes]:
    """Gives a new message its id, and returns its objects by theirs."""
    message.metadata.__dict__["_message_id"] = message.object_id
    return {name: part.deflate() for name, part in get_all_nested_objects(message).items()}


def take(store: ObjectStore, message_id: str) -> Message | None:
    """Takes a message out of the store. None while parts of it are still on their way."""
    contents = {}
    for node in iterate_object_tree(store.get_object_tree(message_id)):
        content = store.get(node.object_id)
        if content is None:
            raise NoObjectInStoreError(node.object_id)
        if not content:
            return None
        contents[node.object_id] = content
    message = inflate_object_from_contents(message_id, contents)
    store.delete(message_id)
    if not isinstance(message, Message):
        raise ValueError("The object is not a message.")
    message.metadata.__dict__["_message_id"] = message_id
    return message

"""Anthropic's Messages API, streamed."""

import json
from typing import Any

from replies import Call, Input, Json
from wire import ANSWER, FIVE_MINUTES_S, HOUR_S, Block, Request, Response, Tokens, encoded, new_id, stream

PATH = "/v1/messages"

# Claude Code sends this line in its system prompt. It differs between sessions, which share a cache all the same.
BILLING_HEADER = "x-anthropic-billing-header:"

# A request that only keeps the cache warm has no words of its own, so these stand for its limit on output.
ONE_TOKEN = "Answer in one token."


def block(piece: dict[str, Any]) -> Block:
    mark = piece.get("cache_control")
    mark_s = (HOUR_S if mark.get("ttl") == "1h" else FIVE_MINUTES_S) if mark else None
    return Block(encoded(piece, without="cache_control"), mark_s)


def read(path: str, body: bytes) -> Request:
    request = json.loads(body)
    pieces: list[dict[str, Any]] = []
    for content in [request.get("system", ""), *(message["content"] for message in request["messages"])]:
        pieces += [{"type": "text", "text": content}] if isinstance(content, str) else content
    pieces = [piece for piece in pieces if not piece.get("text", "").startswith(BILLING_HEADER)]
    # A deferred tool is no part of the prefix, so loading one does not empty the cache.
    tools = [tool for tool in request.get("tools", []) if not tool.get("defer_loading")]
    said = [piece["text"] for piece in pieces if "text" in piece]
    said += [ONE_TOKEN] if request.get("max_tokens") == 1 else []
    blocks = [block(piece) for piece in [*tools, *pieces]]
    return Request(request["model"], said, json.dumps(request["messages"]), blocks, is_cached_unasked=False)


def write(request: Request, text: str, calls: list[tuple[Call, Input]], tokens: Tokens) -> Response:
    usage = {
        "input_tokens": tokens.input,
        "output_tokens": 1,
        "cache_read_input_tokens": tokens.cache_read,
        "cache_creation_input_tokens": tokens.cache_write,
        "cache_creation": {
            "ephemeral_5m_input_tokens": tokens.cache_write - tokens.cache_write_1h,
            "ephemeral_1h_input_tokens": tokens.cache_write_1h,
        },
    }
    blocks: list[tuple[Json, Json]] = [({"type": "text", "text": ""}, {"type": "text_delta", "text": text or ANSWER})]
    for call, input in calls:
        start: Json = {"type": "tool_use", "id": new_id("toolu"), "name": call.name, "input": {}}
        blocks.append((start, {"type": "input_json_delta", "partial_json": json.dumps(input)}))

    message_id = new_id("msg")
    message = {"id": message_id, "type": "message", "role": "assistant", "content": [], "usage": usage}
    events: list[Json] = [
        {"type": "message_start", "message": {**message, "model": request.model, "stop_reason": None}}
    ]
    for index, (start, delta) in enumerate(blocks):
        events += [
            {"type": "content_block_start", "index": index, "content_block": start},
            {"type": "content_block_delta", "index": index, "delta": delta},
            {"type": "content_block_stop", "index": index},
        ]
    stop = {"stop_reason": "tool_use" if calls else "end_turn", "stop_sequence": None}
    events += [
        {"type": "message_delta", "delta": stop, "usage": {"output_tokens": tokens.output}},
        {"type": "message_stop"},
    ]
    request_id = new_id("req")
    return Response(message_id, request_id, {"request-id": request_id}, stream(events))

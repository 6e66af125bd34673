"""Anthropic's Messages API, streamed."""

import json

from replies import Call, Input, Json
from wire import ANSWER, Request, Response, Tokens, new_id


def read(body: bytes) -> Request:
    request = json.loads(body)
    said = []
    for content in [request.get("system", ""), *(message["content"] for message in request["messages"])]:
        said += [content] if isinstance(content, str) else [block["text"] for block in content if "text" in block]
    lifetime_s = 3600 if '"ttl": "1h"' in json.dumps(request) else 300
    return Request(request["model"], said, json.dumps(request["messages"]), lifetime_s)


def write(model: str, calls: list[tuple[Call, Input]], tokens: Tokens) -> Response:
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
    blocks: list[tuple[Json, Json]] = [({"type": "text", "text": ""}, {"type": "text_delta", "text": ANSWER})]
    for call, input in calls:
        start: Json = {"type": "tool_use", "id": new_id("toolu"), "name": call.name, "input": {}}
        blocks.append((start, {"type": "input_json_delta", "partial_json": json.dumps(input)}))

    message_id = new_id("msg")
    message = {"id": message_id, "type": "message", "role": "assistant", "model": model, "content": [], "usage": usage}
    events: list[Json] = [{"type": "message_start", "message": {**message, "stop_reason": None}}]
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
    return Response(message_id, request_id, {"request-id": request_id}, events)

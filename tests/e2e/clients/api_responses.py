"""OpenAI's Responses API, streamed."""

import json

from replies import Call, Input, Json
from wire import ANSWER, Block, Request, Response, Tokens, encoded, new_id, stream

PATH = "/v1/responses"
PLAN_WINDOW_MINUTES = 300
PLAN_USED_PERCENT = 40


def read(path: str, body: bytes) -> Request:
    request = json.loads(body)
    said = [json.dumps(item) for item in request["input"] if item.get("type") in ("message", "agent_message")]
    pieces = [*request.get("tools", []), {"instructions": request.get("instructions")}, *request["input"]]
    blocks = [Block(encoded(piece, without="id")) for piece in pieces]
    return Request(request["model"], said, json.dumps(request["input"]), blocks, is_cached_unasked=True)


def tool_call(call: Call, input: Input) -> Json:
    common = {"call_id": new_id("call"), "name": call.name, **call.fields}
    if isinstance(input, str):
        return {"type": "custom_tool_call", "input": input, **common}
    return {"type": "function_call", "arguments": json.dumps(input), **common}


def write(request: Request, text: str, calls: list[tuple[Call, Input]], tokens: Tokens) -> Response:
    usage = {
        "input_tokens": tokens.context,
        "input_tokens_details": {"cached_tokens": tokens.cache_read},
        "output_tokens": tokens.output,
        "output_tokens_details": {"reasoning_tokens": tokens.output // 2},
        "total_tokens": tokens.context + tokens.output,
    }
    content = [{"type": "output_text", "text": text or ANSWER}]
    answer: Json = {"type": "message", "id": new_id("msg"), "role": "assistant", "content": content}
    items = [answer] if text or not calls else []
    items += [tool_call(call, input) for call, input in calls]
    response_id = new_id("resp")
    events: list[Json] = [{"type": "response.created", "response": {"id": response_id}}]
    events += [{"type": "response.output_item.done", "item": item} for item in items]
    events += [{"type": "response.completed", "response": {"id": response_id, "usage": usage}}]
    plan = {"used-percent": PLAN_USED_PERCENT, "window-minutes": PLAN_WINDOW_MINUTES, "reset-at": 4_000_000_000}
    headers = {f"x-codex-primary-{name}": str(value) for name, value in plan.items()}
    request_id = new_id("req")
    return Response(response_id, request_id, {"x-request-id": request_id, **headers}, stream(events))

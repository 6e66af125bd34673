"""OpenAI's Chat Completions API."""

import json
import time

from replies import Call, Input, Json
from wire import ANSWER, Block, Request, Response, Tokens, encoded, new_id, stream

PATH = "/v1/chat/completions"


def read(path: str, body: bytes) -> Request:
    request = json.loads(body)
    messages = request["messages"]
    said = [json.dumps(message.get("content")) for message in messages if message["role"] != "tool"]
    blocks = [Block(encoded(piece, without="cache_control")) for piece in [*request.get("tools", []), *messages]]
    is_streamed = bool(request.get("stream"))
    return Request(request["model"], said, json.dumps(messages), blocks, True, is_streamed)


def write(request: Request, text: str, calls: list[tuple[Call, Input]], tokens: Tokens) -> Response:
    usage = {
        "prompt_tokens": tokens.context,
        "prompt_tokens_details": {"cached_tokens": tokens.cache_read},
        "completion_tokens": tokens.output,
        "total_tokens": tokens.context + tokens.output,
    }
    message: Json = {"role": "assistant", "content": text or ANSWER}
    if calls:
        message["tool_calls"] = [
            {
                "index": index,
                "id": new_id("call"),
                "type": "function",
                "function": {"name": call.name, "arguments": json.dumps(input)},
            }
            for index, (call, input) in enumerate(calls)
        ]
    response_id, request_id = new_id("chatcmpl"), new_id("req")
    head = {"id": response_id, "created": int(time.time()), "model": request.model}
    end = {"index": 0, "finish_reason": "tool_calls" if calls else "stop"}
    if request.is_streamed:
        chunks: list[Json] = [
            {"choices": [{"index": 0, "delta": message, "finish_reason": None}]},
            {"choices": [{**end, "delta": {}}]},
            {"choices": [], "usage": usage},
        ]
        body = stream({**head, "object": "chat.completion.chunk", **chunk} for chunk in chunks) + "data: [DONE]\n\n"
    else:
        body = json.dumps(
            {**head, "object": "chat.completion", "choices": [{**end, "message": message}], "usage": usage}
        )
    return Response(response_id, request_id, {"x-request-id": request_id}, body)

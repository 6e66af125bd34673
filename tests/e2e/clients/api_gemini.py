"""Google's Gemini API."""

import json
import re

from replies import Call, Input, Json
from wire import ANSWER, Block, Request, Response, Tokens, encoded, new_id, stream

PATH = r"/v1beta/models/([^:]+):(streamGenerateContent|generateContent)"


def read(path: str, body: bytes) -> Request:
    ((model, method),) = re.findall(PATH, path)
    request = json.loads(body)
    contents = [request.get("systemInstruction", {}), *request["contents"]]
    parts = [part for content in contents for part in content.get("parts", [])]
    said = [part["text"] for part in parts if "text" in part]
    blocks = [Block(encoded(piece, without="thoughtSignature")) for piece in [*request.get("tools", []), *parts]]
    is_streamed = method == "streamGenerateContent"
    return Request(model, said, json.dumps(request["contents"]), blocks, True, is_streamed)


def write(request: Request, text: str, calls: list[tuple[Call, Input]], tokens: Tokens) -> Response:
    # This API counts thoughts apart from the answer.
    thoughts = tokens.output // 2
    usage = {
        "promptTokenCount": tokens.context,
        "cachedContentTokenCount": tokens.cache_read,
        "candidatesTokenCount": tokens.output - thoughts,
        "thoughtsTokenCount": thoughts,
        "totalTokenCount": tokens.context + tokens.output,
    }
    parts: list[Json] = [{"text": text or ANSWER}] if text or not calls else []
    parts += [{"functionCall": {"name": call.name, "args": input}} for call, input in calls]
    response_id = new_id("resp")
    response: Json = {
        "responseId": response_id,
        "modelVersion": request.model,
        "candidates": [{"index": 0, "content": {"role": "model", "parts": parts}, "finishReason": "STOP"}],
        "usageMetadata": usage,
    }
    return Response(response_id, response_id, {}, stream([response]) if request.is_streamed else json.dumps(response))

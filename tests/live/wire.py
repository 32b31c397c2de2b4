"""One move of the scripted model, written in each vendor's streaming format."""

import json
from dataclasses import dataclass
from uuid import uuid4


@dataclass(frozen=True)
class Move:
    """An answer in words, or a call of `tool`."""

    words: str = ""
    tool: str = ""
    # Text in place of an object makes a free-form call, which only OpenAI's Responses has.
    arguments: dict | str = ""
    namespace: str = ""
    # How full the model says that its context is. Agents compact by this figure.
    context_tokens: int = 500


def anthropic_messages(move):
    if move.tool:
        opened = {"type": "tool_use", "id": f"toolu_{uuid4().hex}", "name": move.tool, "input": {}}
        filled = {"type": "input_json_delta", "partial_json": json.dumps(move.arguments)}
    else:
        opened, filled = {"type": "text", "text": ""}, {"type": "text_delta", "text": move.words}
    spent = {"input_tokens": move.context_tokens, "output_tokens": 1}
    head = {"id": f"msg_{uuid4().hex}", "type": "message", "role": "assistant", "content": []}
    ending = {"stop_reason": "tool_use" if move.tool else "end_turn"}
    return _named_events(
        ("message_start", {"message": {**head, "model": "scripted", "usage": spent}}),
        ("content_block_start", {"index": 0, "content_block": opened}),
        ("content_block_delta", {"index": 0, "delta": filled}),
        ("content_block_stop", {"index": 0}),
        ("message_delta", {"delta": ending, "usage": spent}),
        ("message_stop", {}),
    )


def openai_responses(move):
    call = {"call_id": f"call_{uuid4().hex}", "name": move.tool}
    if move.namespace:
        call["namespace"] = move.namespace
    if not move.tool:
        said = [{"type": "output_text", "text": move.words}]
        item = {"type": "message", "id": f"msg_{uuid4().hex}", "role": "assistant", "content": said}
    elif isinstance(move.arguments, str):
        item = {"type": "custom_tool_call", **call, "input": move.arguments}
    else:
        item = {"type": "function_call", **call, "arguments": json.dumps(move.arguments)}
    response_id, size = f"resp_{uuid4().hex}", move.context_tokens
    spent = {"input_tokens": size, "output_tokens": 1, "total_tokens": size + 1}
    return _named_events(
        ("response.created", {"response": {"id": response_id}}),
        ("response.output_item.done", {"output_index": 0, "item": item}),
        ("response.completed", {"response": {"id": response_id, "usage": spent}}),
    )


def openai_chat(move):
    function = {"name": move.tool, "arguments": json.dumps(move.arguments)}
    call = {"index": 0, "id": f"call_{uuid4().hex}", "type": "function", "function": function}
    said = {"tool_calls": [call]} if move.tool else {"content": move.words}
    size = move.context_tokens
    chunk = {
        "id": f"chatcmpl-{uuid4().hex}",
        "object": "chat.completion.chunk",
        "created": 1,
        "model": "scripted",
        "choices": [
            {
                "index": 0,
                "delta": {"role": "assistant", **said},
                "finish_reason": "tool_calls" if move.tool else "stop",
            }
        ],
        "usage": {"prompt_tokens": size, "completion_tokens": 1, "total_tokens": size + 1},
    }
    return f"data: {json.dumps(chunk)}\n\ndata: [DONE]\n\n"


def gemini_whole(move):
    call = {"functionCall": {"name": move.tool, "args": move.arguments}}
    content = {"role": "model", "parts": [call if move.tool else {"text": move.words}]}
    size = move.context_tokens
    spent = {"promptTokenCount": size, "candidatesTokenCount": 1, "totalTokenCount": size + 1}
    return json.dumps(
        {"candidates": [{"content": content, "finishReason": "STOP"}], "usageMetadata": spent}
    )


def gemini_stream(move):
    return f"data: {gemini_whole(move)}\n\n"


def _named_events(*events):
    return "".join(
        f"event: {name}\ndata: {json.dumps({'type': name, **fields})}\n\n"
        for name, fields in events
    )


# By the end of the request's path.
WRITERS = {
    "/messages": anthropic_messages,
    "/responses": openai_responses,
    "/chat/completions": openai_chat,
    ":streamGenerateContent": gemini_stream,
    ":generateContent": gemini_whole,
}

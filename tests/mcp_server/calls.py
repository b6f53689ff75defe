import json

WET = {"text": "道路が冠水しています"}


async def _call(client, tool, arguments):
    result = await client.call_tool(tool, arguments)
    assert json.loads(result.content[0].text) == result.structured_content
    return result


async def answer(client, tool, **arguments):
    result = await _call(client, tool, arguments)
    assert not result.is_error, result.structured_content
    return result.structured_content


async def refusal(client, tool, **arguments):
    result = await _call(client, tool, arguments)
    assert result.is_error, result.structured_content
    return result.structured_content["error"]

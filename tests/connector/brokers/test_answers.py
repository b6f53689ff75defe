"""What the broker's answers are taken to mean, and what is not taken for its answer."""

import json
from datetime import UTC, datetime

import pytest
from aiohttp import web

from connector.brokers import BrokerRefusedError, BrokerUnavailableError, Subscription
from engine import clock
from michiban.standin import StandInBroker

ROADS = [{"id": f"urn:a:{n}", "type": "Road"} for n in range(230)]
WANTED = Subscription(id="urn:s", type="R", watched=["a"], endpoint="http://127.0.0.1", headers={})


@pytest.fixture
async def scripted(serve):
    async def answer(_):
        return web.Response(**script)

    script = {}
    return await serve(answer), script


def query(broker, offset=0, limit=1000):
    return broker.query("Road", modified_since=None, offset=offset, limit=limit)


@pytest.mark.parametrize("api", ["ngsi-ld", "ngsi-v2"])
async def test_a_gateways_page_is_never_the_brokers_word(scripted, connect, api):
    url, script = scripted
    broker = await connect(url, broker_api=api)
    calls = [
        broker.describe,
        lambda: query(broker),
        lambda: broker.get_entity("urn:a:1", "Road"),
        lambda: broker.get_subscription("urn:s"),
        lambda: broker.put_subscription(WANTED),
        lambda: broker.delete_subscription("urn:s"),
        lambda: broker.put_entity(ROADS[0]),
        lambda: broker.set_attributes("urn:a:1", "Road", {}),
    ]
    pages = [(status, "<html>Sign in</html>") for status in (200, 400, 404, 409)]
    pages += [(404, '{"error": "Not Found"}'), (404, "no route"), (200, '{"message": "closed"}')]
    for script["status"], script["text"] in pages:
        for call in calls:
            with pytest.raises(BrokerUnavailableError):
                await call()
    script.update(status=404, text="")
    for call in calls[:-1]:
        with pytest.raises(BrokerUnavailableError):
            await call()
    with pytest.raises(BrokerRefusedError, match="404"):
        await calls[-1]()


def recorded(reference, name):
    for file in sorted((reference / "orion-ld/recorded").glob(f"{name}.*.json")):
        for step in json.loads(file.read_text("utf-8"))["steps"]:
            if step.get("request", {}).get("method") == "GET" and "response" in step:
                yield step["request"]["path"], step["response"]


async def test_recorded_answers(reference, scripted, connect):
    url, script = scripted
    broker, states, missing = await connect(url), set(), set()
    for path, response in recorded(reference, "*"):
        script.update(status=response.get("status"), text=json.dumps(response.get("body")))
        if script["status"] == 404:
            missing.add(kind := response["body"]["type"].rpartition("/")[2])
            assert await broker.get_entity("urn:a:1", "Road") is None
            if kind == "NonExistingTenant":
                assert (await query(broker)).entities == []
            else:
                with pytest.raises(BrokerUnavailableError):
                    await query(broker)
        elif path.endswith("/version"):
            assert await broker.describe() == "Orion-LD 1.7.0"
    assert missing == {"NonExistingTenant", "ResourceNotFound"}
    for path, response in recorded(reference, "receiver_failures"):
        if "/subscriptions/" in path:
            script.update(status=200, text=json.dumps(body := response["body"]))
            state, said = await broker.get_subscription("urn:s"), body["notification"]
            assert state.endpoint == said["endpoint"]["uri"]
            assert bool(state.failure) == (
                said.get("lastFailure", "") > said.get("lastSuccess", "")
            )
            states.add((body["status"], state.active, said.get("status"), bool(state.failure)))
    assert {("paused", False, "failed", True), ("active", True, "ok", True)} < states


async def test_recorded_pages(reference, scripted, connect):
    url, script = scripted
    broker, compared = await connect(url), 0
    for path, response in recorded(reference, "queries"):
        if path.endswith(("limit=2&offset=24", "limit=1000&attrs=roadName&options=keyValues")):
            headers = {k: v for k, v in response["headers"] if k != "Content-Length"}
            script.update(body=json.dumps(response["body"]).encode(), headers=headers)
            page = await query(broker, offset=24 if "offset" in path else 0)
            assert (page.entities, page.total) == (response["body"], 25)
            assert page.read_at.strftime("%a, %d %b %Y %T GMT") == headers["Date"]
            compared += 1
    assert compared == 6


@pytest.mark.parametrize(
    ("refusal", "count", "date"),
    [
        (403, "230", "Thu, 01 Jan 2026 00:00:00 -0000"),
        (400, None, "yesterday"),
        (None, "-2", ""),
        (None, "3", "Thu, 01 Jan 99999999999 00:00:00 GMT"),
    ],
)
async def test_every_entity_is_read_whatever_the_page_limit_count_and_date(
    serve, connect, refusal, count, date
):
    refused = []

    async def hundreds(request):
        offset, limit = int(request.query["offset"]), int(request.query["limit"])
        if limit > 100 and refusal:
            refused.append(limit)
            return web.json_response({"title": "The limit is 100"}, status=refusal)
        headers = {"Date": date} | ({"NGSILD-Results-Count": count} if count else {})
        return web.json_response(ROADS[offset:][: min(limit, 100)], headers=headers)

    broker, before = await connect(await serve(hundreds)), clock.now()
    first, second = await query(broker, 0, 150), await query(broker, 150, 150)
    assert (first.entities, second.entities) == (ROADS[:150], ROADS[150:])
    assert 150 < first.total <= second.total == 230
    assert len(refused) == bool(refusal)
    if "-0000" in date:
        assert first.read_at == datetime(2026, 1, 1, tzinfo=UTC)
    else:
        assert before <= first.read_at <= clock.now()


async def test_a_rate_limit_is_not_learnt_as_a_page_limit(serve, connect):
    limits = []

    async def busy_at_first(request):
        limits.append(request.query["limit"])
        if len(limits) <= 3:
            return web.json_response({"message": "rate limit exceeded"}, status=403)
        return web.json_response([])

    broker = await connect(await serve(busy_at_first))
    with pytest.raises(BrokerUnavailableError, match="403"):
        await query(broker)
    await query(broker)
    assert limits == ["1000", "100", "20", "1000"]


async def test_describe(stack, scripted, connect):
    standin = await stack.enter_async_context(StandInBroker())
    assert await (await connect(standin.url + "/ngsi-ld/v1")).describe() == "Orion-LD 1.7.0"
    url, script = scripted
    script["text"] = "[]"
    assert await (await connect(url)).describe() == "an NGSI-LD broker of unknown make"

import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.connector.conftest import REAL_BROKER

one_broker = pytest.mark.parametrize("city", ["real" if REAL_BROKER else "default"], indirect=True)


async def scrape(http, url, token):
    """By name and then the labels' values, in the order of the labels' names."""
    reply = await http.get(f"{url}/metrics", headers={"Authorization": f"Bearer {token}"})
    assert reply.status_code == 200, reply.text
    return {
        (sample.name.removeprefix("michiban_"), *dict(sorted(sample.labels.items())).values()): (
            sample.value
        )
        for family in text_string_to_metric_families(reply.text)
        for sample in family.samples
    }

import re
import tomllib
from pathlib import Path

import pytest

from tests.compose.rig import COMPOSE, DOCKERFILE, compose_config, mounts


@pytest.fixture(scope="module")
def services():
    return compose_config()["services"]


def test_images_are_pinned_and_ours_is_never_pulled(services):
    ours = services["init"]["image"]
    pulled = re.findall(r"(?m)^FROM (\S+)", DOCKERFILE)
    for service in services.values():
        if service["image"] == ours:
            assert service["pull_policy"] == "never"
        else:
            pulled.append(service["image"])
    assert len(pulled) == 7
    assert [i for i in pulled if not re.fullmatch(r"[\w/-]+:\d+(\.\d+)+(-[a-z-]+)?", i)] == []


def test_only_three_ports_are_published_and_on_loopback(services):
    ports = [
        (name, port.split(":")[0] if isinstance(port, str) else port.get("host_ip"))
        for name, service in services.items()
        for port in service.get("ports", ())
    ]
    assert sorted(ports) == [(name, "127.0.0.1") for name in ("grafana", "michiban", "orion")]


def test_services_wait_for_health_or_completion(services):
    for name, service in services.items():
        assert ("healthcheck" in service) == ("restart" in service), name
        for other, need in service.get("depends_on", {}).items():
            lasts = "restart" in services[other]
            wanted = "service_healthy" if lasts else "service_completed_successfully"
            assert need["condition"] == wanted


def test_every_address_is_on_a_shared_network(services):
    source = COMPOSE / "grafana/provisioning/datasources/michiban.yaml"
    settings = (COMPOSE / "michiban.yaml").read_text("utf-8")
    calls = {
        "michiban": settings,
        "provision": re.search("database: .*", settings)[0],
        "orion": re.search("public_url: .*", settings)[0] + " mongo:27017",
        "grafana": source.read_text(),
        "drill": " ".join(services["drill"]["command"]),
    }
    for name, text in calls.items():
        hosts = re.findall(r"([a-z]+):\d{4}", text)
        assert hosts
        for host in hosts:
            assert set(services[name]["networks"]) & set(services[host]["networks"]), (name, host)


def test_lasting_services_mount_only_their_own_secrets(services):
    for name, service in services.items():
        secrets = {source for source in mounts(service).values() if source.endswith("-secrets")}
        if name not in ("init", "provision"):
            assert secrets <= {f"{name}-secrets"}
        for key, value in service.get("environment", {}).items():
            if re.search("PASSWORD|SECRET|TOKEN", key):
                assert key.endswith("_FILE")
                assert str(Path(value).parent) in mounts(service)


def test_our_user_is_not_root_and_owns_every_volume(services):
    assert re.findall(r"(?m)^USER (\S+)", DOCKERFILE) == ["10001:10001"]
    owned = re.search(r"install -d -o michiban .*", DOCKERFILE)[0].split()
    for name in ("init", "provision", "valhalla", "michiban", "drill"):
        assert "user" not in services[name]
        for target, source in mounts(services[name]).items():
            assert target in owned or Path(source).is_file()


def test_the_build_context_holds_what_the_wheel_is_made_of():
    root = COMPOSE.parent
    wheel = tomllib.loads((root / "pyproject.toml").read_text())["tool"]["hatch"]["build"]
    wheel = wheel["targets"]["wheel"]
    allowed = re.findall(r"(?m)^!(.+)", (root / ".dockerignore").read_text())
    assert {*wheel["packages"], *wheel["force-include"]} <= set(allowed)
    assert [name for name in allowed if not (root / name).exists()] == []

"""One set of settings lets every client in, and each way of being kept out is named."""

import asyncio
import socket

import pytest
import trustme
from aiokafka import AIOKafkaConsumer
from cryptography.hazmat.primitives import serialization as forms
from faust.transport.drivers.aiokafka import credentials_to_aiokafka_auth

from model.errors import UserError
from monitor.config import Settings, load_settings
from monitor.kafka import clients, probe
from monitor.kafka.reading import read_topic
from monitor.kafka.security import security_options
from monitor.kafka.topics import Names, prepare_topics
from tests.secured import PASSWORD


def certificate(secured, **changes):
    files = {"ca_file": "ca.pem", "cert_file": "client.pem", "key_file": "client.key"}
    paths = {setting: secured.folder / name for setting, name in files.items()}
    return {"brokers": secured.kafka.listener("SSL"), **paths, **changes}


def without_tls(secured, **changes):
    port = secured.kafka.listener("SASL_PLAINTEXT")
    return secured.login() | {"brokers": port, "tls": False, "ca_file": None, **changes}


WAYS_IN = {
    "plain": lambda secured: secured.login(),
    "scram-256": lambda secured: secured.login(mechanism="scram-sha-256"),
    "scram-512": lambda secured: secured.login(mechanism="SCRAM-SHA-512"),
    "certificate": certificate,
    "sasl without tls": without_tls,
}


async def first_value(topic, **options):
    async with AIOKafkaConsumer(topic, auto_offset_reset="earliest", **options) as reader:
        return (await reader.getone()).value


@pytest.mark.parametrize("way", WAYS_IN)
def test_every_client_gets_in(secured, namespace, way):
    secured.allow_all("User:certified" if way == "certificate" else "User:aston", namespace)
    settings = Settings(kafka=WAYS_IN[way](secured) | {"namespace": namespace})
    prepare_topics(settings, "replay")
    topic = Names.of(settings).events
    with clients.producer(settings) as writer:
        writer.send(topic, b"in")
    faust = credentials_to_aiokafka_auth(clients.faust_options(settings)["broker_credentials"])

    assert [record.value for record in read_topic(settings, topic)] == [b"in"]
    assert asyncio.run(first_value(topic, **clients.connection_options(settings))) == b"in"
    assert asyncio.run(first_value(topic, bootstrap_servers=settings.kafka.brokers, **faust))


def plain_port(secured):
    return {"brokers": secured.kafka.address}


WAYS_OUT = [
    (lambda s: s.login() | {"password": "wrong"}, "refused the user aston or the password"),
    (lambda s: s.login("nobody", "SCRAM-SHA-512"), "refused the user nobody or the password"),
    (lambda s: s.login() | {"ca_file": None}, "certificate is not trusted.*kafka.ca_file"),
    (lambda s: without_tls(s, mechanism="SCRAM-SHA-512"), "does not offer SCRAM-SHA-512"),
    (lambda s: without_tls(s, tls=None), "may not use TLS"),
    (lambda s: without_tls(s, username=None, password=None), "kafka.username"),
    (lambda s: without_tls(s, **plain_port(s)), "does not take a user"),
    (lambda s: {"brokers": s.kafka.listener("SASL_SSL")}, "kafka.tls"),
    (lambda s: s.login() | {"username": None, "password": None}, "a login"),
    (lambda s: certificate(s, cert_file=None, key_file=None), "client certificate"),
]


@pytest.mark.parametrize(("settings_for", "cause"), WAYS_OUT)
def test_the_cause_of_a_refusal_is_named(secured, settings_for, cause):
    with pytest.raises(UserError, match=cause) as refusal:
        prepare_topics(Settings(kafka=settings_for(secured)))
    assert PASSWORD not in str(refusal.value)


def test_a_certificate_for_another_host_is_not_trusted(secured):
    login = secured.login()
    login["brokers"] = login["brokers"].replace("127.0.0.1", "localhost")
    with pytest.raises(UserError, match=r"not trusted.*localhost"):
        prepare_topics(Settings(kafka=login))


@pytest.fixture
def silent_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield f"127.0.0.1:{server.getsockname()[1]}"


@pytest.fixture
def closed_port():
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{held.getsockname()[1]}"


def test_each_unreachable_broker_is_named(closed_port, silent_port, monkeypatch):
    monkeypatch.setattr(probe, "TIMEOUT_SECONDS", 0.5)
    with pytest.raises(UserError) as failure:
        prepare_topics(Settings(kafka={"brokers": [closed_port, silent_port]}))
    assert f"{closed_port}: nothing is listening" in str(failure.value)
    assert f"{silent_port}: no answer" in str(failure.value)


def test_one_live_broker_in_the_list_is_enough(broker, namespace, closed_port):
    settings = Settings(kafka={"brokers": f"{closed_port}, {broker}", "namespace": namespace})
    assert prepare_topics(settings, "replay") == {f"{namespace}.events": 4}


def test_a_password_is_not_sent_in_plain_text_unless_asked():
    kafka = Settings(kafka={"username": "aston", "password": "x"}).kafka
    assert security_options(kafka)["security_protocol"] == "SASL_SSL"


@pytest.mark.parametrize("saved", [b"s3 cret", b"s3 cret\n", b"\xef\xbb\xbfs3 cret\r\n"])
def test_a_password_file_may_be_saved_by_any_editor(tmp_path, saved):
    (tmp_path / "password").write_bytes(saved)
    kafka = Settings(kafka={"username": "aston", "password_file": tmp_path / "password"}).kafka
    assert security_options(kafka)["sasl_plain_password"] == "s3 cret"


@pytest.mark.parametrize("password", ["12345", "null", '["a', "{}"])
def test_any_password_comes_through_the_environment(monkeypatch, password):
    monkeypatch.setenv("ASTON_KAFKA__USERNAME", "007")
    monkeypatch.setenv("ASTON_KAFKA__PASSWORD", password)
    options = security_options(load_settings().kafka)
    assert (options["sasl_plain_username"], options["sasl_plain_password"]) == ("007", password)


def test_an_encrypted_key_needs_its_password(tmp_path):
    client = trustme.CA().issue_cert("client.example")
    key = forms.load_pem_private_key(client.private_key_pem.bytes(), None)
    locked = forms.BestAvailableEncryption(b"open sesame")
    pem = key.private_bytes(forms.Encoding.PEM, forms.PrivateFormat.PKCS8, locked)
    (tmp_path / "both.pem").write_bytes(pem + client.cert_chain_pems[0].bytes())
    kafka = {"cert_file": tmp_path / "both.pem"}

    with pytest.raises(UserError, match="ASTON_KAFKA__KEY_PASSWORD"):
        security_options(Settings(kafka=kafka).kafka)
    assert security_options(Settings(kafka=kafka | {"key_password": "open sesame"}).kafka)


@pytest.mark.parametrize(
    ("kafka", "cause"),
    [
        ({"username": "aston"}, "has no password"),
        ({"username": "aston", "password_file": "absent"}, "absent cannot be read"),
        ({"ca_file": "absent.pem"}, "absent.pem cannot be read"),
        ({"ca_file": __file__}, "not usable PEM"),
    ],
)
def test_a_missing_secret_is_named(kafka, cause):
    with pytest.raises(UserError, match=cause):
        security_options(Settings(kafka=kafka).kafka)


@pytest.mark.parametrize("brokers", ["", "kafka://aston:hunter2@host:9092", "host:port", "a:70000"])
def test_a_bad_address_is_refused_and_not_repeated(brokers):
    with pytest.raises(UserError, match="expected HOST:PORT") as refusal:
        load_settings(flags={"kafka.brokers": brokers})
    assert "hunter2" not in str(refusal.value)

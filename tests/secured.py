"""An Apache Kafka that wants TLS, logins and rights. A pytest plugin."""

import secrets
from dataclasses import dataclass
from pathlib import Path

import pytest
import trustme
from cryptography.hazmat.primitives import serialization as forms
from kafka.admin import (
    ACL,
    ACLFilter,
    ACLOperation,
    ACLPermissionType,
    ACLResourcePatternType,
    ResourcePattern,
    ResourcePatternFilter,
    ResourceType,
)

from monitor.config import Settings
from monitor.kafka.clients import admin
from monitor.kafka.local import LocalKafka
from monitor.kafka.rights import NEEDS
from tests.processes import wait_until

PASSWORD = f"pw-{secrets.token_hex(8)}"
SECURITY = "org.apache.kafka.common.security"
OPERATIONS = {operation.name.replace("_", ""): operation for operation in ACLOperation}


@dataclass
class SecuredKafka:
    """Users: `aston` for every mechanism, and for PLAIN one more named after each command."""

    kafka: LocalKafka
    folder: Path  # ca.pem, client.pem, client.key and password

    def login(self, username="aston", mechanism="PLAIN"):
        """The [kafka] settings of a user, but for the namespace."""
        return {
            "brokers": self.kafka.listener("SASL_SSL"),
            "ca_file": self.folder / "ca.pem",
            "username": username,
            "password": PASSWORD,
            "mechanism": mechanism,
        }

    def user(self, name, namespace="aston", **sections):
        """Settings that can be handed to a process: the password is in a file."""
        secret = {"password": None, "password_file": self.folder / "password"}
        return Settings(kafka=self.login(name) | secret | {"namespace": namespace}, **sections)

    def superuser(self, namespace="aston", **sections):
        return Settings(kafka={"brokers": self.kafka.address, "namespace": namespace}, **sections)

    def provide(self, request):
        """Do as a Kafka team does with the output of `aston topics --format json`."""
        topics = {
            topic["name"]: {
                "num_partitions": topic["partitions"],
                "replication_factor": topic["replication"],
                "configs": topic["configs"],
            }
            for topic in request["topics"]
        }
        with admin(self.superuser()) as client:
            if topics:
                client.create_topics(topics, raise_errors=False, wait_for_metadata=True)
        self.allow(request["principal"], request["acls"])

    def allow_all(self, principal, prefix):
        kinds = ("topic", "group", "transactional-id")
        rights = {"name": prefix, "pattern": "prefixed", "operations": ["All"]}
        self.allow(principal, [{"resource": kind, **rights} for kind in kinds])

    def allow(self, principal, requests):
        allowed = ACLPermissionType.ALLOW
        acls = [
            ACL(principal, "*", OPERATIONS[operation.upper()], allowed, _pattern(request))
            for request in requests
            for operation in request["operations"]
        ]
        anything = ResourcePatternFilter(ResourceType.ANY, None, ACLResourcePatternType.ANY)
        granted = ACLFilter(principal, None, ACLOperation.ANY, allowed, anything)
        with admin(self.superuser()) as client:
            client.create_acls(acls)
            wait_until(lambda: set(acls) <= set(client.describe_acls(granted)[0]), "the ACLs")


def _pattern(request):
    kind = ResourceType[request["resource"].upper().replace("-", "_")]
    return ResourcePattern(
        kind, request["name"], ACLResourcePatternType[request["pattern"].upper()]
    )


@pytest.fixture(scope="session")
def secured(local_kafka, tmp_path_factory):
    folder = tmp_path_factory.mktemp("certificates")
    (folder / "password").write_text(f"{PASSWORD}\n")
    authority = trustme.CA()
    authority.cert_pem.write_to_path(folder / "ca.pem")
    server = authority.issue_cert("127.0.0.1")
    (folder / "broker.pem").write_bytes(_pkcs8(server) + server.cert_chain_pems[0].bytes())
    client = authority.issue_cert("client.example", common_name="certified")
    client.cert_chain_pems[0].write_to_path(folder / "client.pem")
    client.private_key_pem.write_to_path(folder / "client.key")

    users = " ".join(f'user_{name}="{PASSWORD}"' for name in ("aston", *NEEDS))
    plain = f"{SECURITY}.plain.PlainLoginModule required {users};"
    scram = f"{SECURITY}.scram.ScramLoginModule required;"
    properties = {
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": folder / "broker.pem",
        "ssl.truststore.type": "PEM",
        "ssl.truststore.location": folder / "ca.pem",
        "ssl.principal.mapping.rules": "RULE:^.*CN=([^,]*).*$/$1/,DEFAULT",
        "listener.name.ssl.ssl.client.auth": "required",
        "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-256,SCRAM-SHA-512",
        "listener.name.sasl_ssl.plain.sasl.jaas.config": plain,
        "listener.name.sasl_ssl.scram-sha-256.sasl.jaas.config": scram,
        "listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config": scram,
        "listener.name.sasl_plaintext.sasl.enabled.mechanisms": "PLAIN",
        "listener.name.sasl_plaintext.plain.sasl.jaas.config": plain,
        "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
        # Whoever comes through the plain listener: the broker itself, and the tests' Kafka team.
        "super.users": "User:ANONYMOUS",
    }
    with local_kafka(
        properties=properties,
        listeners=["SASL_SSL", "SASL_PLAINTEXT", "SSL"],
        scram=[f"SCRAM-SHA-{bits}=[name=aston,password={PASSWORD}]" for bits in (256, 512)],
    ) as kafka:
        yield SecuredKafka(kafka, folder)


def _pkcs8(certificate):
    """The only form of key that Java reads."""
    key = forms.load_pem_private_key(certificate.private_key_pem.bytes(), None)
    return key.private_bytes(forms.Encoding.PEM, forms.PrivateFormat.PKCS8, forms.NoEncryption())

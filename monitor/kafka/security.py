"""TLS and SASL settings in the form that kafka-python and aiokafka both take."""

import ssl
from functools import cache
from typing import Any

from model.errors import UserError
from monitor.config.kafka import KafkaSettings


def security_options(kafka: KafkaSettings) -> dict[str, Any]:
    protocol = "SSL" if kafka.uses_tls else "PLAINTEXT"
    context = _tls_context(kafka) if kafka.uses_tls else None
    if not kafka.username:
        return {"security_protocol": protocol, "ssl_context": context}
    return {
        "security_protocol": f"SASL_{protocol}",
        "ssl_context": context,
        "sasl_mechanism": kafka.mechanism,
        "sasl_plain_username": kafka.username,
        "sasl_plain_password": _password(kafka),
    }


def _password(kafka: KafkaSettings) -> str:
    if kafka.password:
        return kafka.password.get_secret_value()
    if not kafka.password_file:
        raise UserError(
            f"The Kafka user {kafka.username} has no password. "
            "Set ASTON_KAFKA__PASSWORD or kafka.password_file."
        )
    try:
        password = kafka.password_file.read_text(encoding="utf-8-sig").rstrip("\n")
    except OSError as error:
        problem = f"cannot be read: {error.strerror}"
    except UnicodeDecodeError:
        problem = "is not UTF-8 text"
    else:
        if password:
            return password
        problem = "is empty"
    raise UserError(f"kafka.password_file {kafka.password_file} {problem}.")


@cache
def _tls_context(kafka: KafkaSettings) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=kafka.ca_file)
    except OSError as error:
        raise UserError(f"kafka.ca_file {kafka.ca_file} {_file_problem(error)}.") from None
    if kafka.cert_file:
        # With no password at all, OpenSSL would ask for one on the terminal.
        password = kafka.key_password.get_secret_value() if kafka.key_password else ""
        try:
            context.load_cert_chain(kafka.cert_file, kafka.key_file, password)
        except OSError as error:
            files = " or ".join(str(file) for file in (kafka.cert_file, kafka.key_file) if file)
            raise UserError(
                f"The client certificate: {files} {_file_problem(error)}. It needs "
                "kafka.cert_file, the matching kafka.key_file and, if the key is encrypted, "
                "ASTON_KAFKA__KEY_PASSWORD."
            ) from None
    return context


def _file_problem(error: OSError) -> str:
    if isinstance(error, ssl.SSLError):
        return "is not usable PEM (convert a JKS, PKCS #12 or DER file first)"
    return f"cannot be read: {error.strerror}"

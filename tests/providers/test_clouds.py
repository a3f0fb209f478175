"""The clouds, with made-up credentials and every address on loopback."""

import json
import logging
import re
import sys

import pytest
from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from swarms_tot import errors
from swarms_tot.tree import Usage
from tests.providers.helpers import GEMINI_CALL, TURNS, answer_in, complete, exchange, gemini, model_at, request
from tests.support.server import DROP, KEY, Response, Server, call, claude, fail

SECRET = "made-up-secret-7Hq2Zr9Lm4"
AWS = {"aws_access_key_id": "AKIAMADEUP", "aws_secret_access_key": SECRET, "aws_region_name": "eu-west-1"}
SONNET = "bedrock/eu.anthropic.claude-sonnet-5"


@pytest.fixture(autouse=True)
def no_metadata_service(monkeypatch):
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("NO_GCE_CHECK", "true")


@pytest.mark.parametrize(
    ("name", "base", "path"),
    [
        ("azure/mine", "", "/openai/deployments/mine/chat/completions?api-version=2024-10-21"),
        ("azure/x", "/openai/deployments/mine", "/openai/deployments/mine/chat/completions?api-version=2024-10-21"),
        ("azure/mine", "/openai/v1/", "/openai/v1/chat/completions"),
        ("azure_ai/mine", "/openai/v1", "/openai/v1/chat/completions"),
        ("azure/gpt-5-pro", "", "/openai/v1/responses"),
        ("azure/responses/mine", "/openai/v1/", "/openai/v1/responses"),
    ],
)
def test_azures_addresses(name, base, path):
    with Server() as server:
        complete(model_at(server, name, llm_base_url=server.origin + base, llm_args={"api_version": "2024-10-21"}))
    (seen,) = server.requests
    assert (seen.path, seen.body["model"]) == (path, name.rpartition("/")[2])
    assert KEY in (seen.headers.get("api-key") or seen.headers["authorization"]) and "api_version" not in seen.body


@pytest.mark.parametrize("given", [{"azure_ad_token": SECRET}, {"azure_ad_token_provider": lambda: SECRET}])
def test_azure_with_a_token(given):
    seen, _ = exchange("azure/mine", llm_api_key=None, llm_args=given)
    assert seen.headers["authorization"] == f"Bearer {SECRET}" and SECRET not in json.dumps(seen.body)


@pytest.mark.parametrize("name", ["gpt-4o", "o3-pro", "claude-x", "gemini/g"])
def test_a_clouds_secret_goes_into_no_other_providers_body(name):
    given = AWS | {"vertex_credentials": SECRET, "client_secret": SECRET, "top_k": 3}
    seen, _ = exchange(name, call("FinalAnswer", {"answer": "42"}), llm_args=given)
    assert SECRET not in json.dumps([seen.body, seen.headers]) and '"top_k": 3' in json.dumps(seen.body)


def conversed(reason="tool_use"):
    made = {"toolUse": {"toolUseId": "t1", "name": "FinalAnswer", "input": {"answer": "42"}}}
    usage = {"inputTokens": 10, "outputTokens": 20, "cacheReadInputTokens": 100, "cacheWriteInputTokens": 50}
    output = {"message": {"role": "assistant", "content": [made]}}
    return Response({"output": output, "stopReason": reason, "usage": usage | {"totalTokens": 180}})


def on_bedrock(server, name=SONNET, **agent_kwargs):
    arguments = AWS | {"aws_session_token": f"{SECRET}-2", "ssl_verify": server.ca_bundle or True}
    return model_at(server, name, llm_base_url=server.origin, llm_api_key=None, llm_args=arguments, **agent_kwargs)


@pytest.mark.parametrize("name", [SONNET, "bedrock/anthropic.claude-3-haiku-20240307-v1:0", "bedrock/us.amazon.new"])
def test_bedrock_takes_the_converse_route(name, caplog, capfd):
    caplog.set_level(logging.DEBUG)
    with Server(lambda seen: conversed()) as server:
        reply = complete(on_bedrock(server, name), request(max_tokens=500))
    (seen,) = server.requests
    assert seen.path == f"/model/{name.partition('/')[2].replace(':', '%3A')}/converse"
    assert seen.headers["authorization"].startswith("AWS4-HMAC-SHA256 Credential=AKIAMADEUP/")
    assert seen.body["inferenceConfig"] == {"maxTokens": 500}
    assert seen.body["toolConfig"].get("toolChoice") == (None if name == SONNET else {"tool": {"name": "FinalAnswer"}})
    assert not seen.body.get("additionalModelRequestFields")
    assert SECRET not in json.dumps(seen.body) + caplog.text
    assert (answer_in(reply), reply.usage) == ("42", Usage(160, 20, 100, cache_write_tokens=50))
    assert capfd.readouterr() == ("", "")


def test_bedrocks_signature_covers_the_request_as_it_arrives():
    with Server(lambda seen: conversed()) as server:
        complete(on_bedrock(server, "bedrock/anthropic.claude-3-haiku-20240307-v1:0"))
    (seen,) = server.requests
    names = re.search(r"SignedHeaders=(.*?),", seen.headers["authorization"])[1].split(";")
    sent = AWSRequest("POST", server.origin + seen.path, {n: seen.headers[n] for n in names}, json.dumps(seen.body))
    sent.context["timestamp"] = seen.headers["x-amz-date"]
    signer = SigV4Auth(Credentials("AKIAMADEUP", SECRET), "bedrock", "eu-west-1")
    signature = signer.signature(signer.string_to_sign(sent, signer.canonical_request(sent)), sent)
    assert seen.headers["authorization"].endswith(f"Signature={signature}")


def test_bedrock_with_thinking_and_a_prompt_cache():
    asked = request(messages=[TURNS[0], {"role": "user", "content": "Task: Go. Now."}], shared=9)
    with Server(lambda seen: conversed()) as server:
        complete(on_bedrock(server, reasoning_effort="high", prompt_caching=True), asked)
    body = server.requests[0].body
    more = body["additionalModelRequestFields"]
    assert (more["thinking"]["type"], more["output_config"]) == ("adaptive", {"effort": "high"})
    assert [next(iter(part)) for part in body["messages"][0]["content"]] == ["text", "cachePoint", "text"]


def test_bedrock_gets_each_setting_in_its_models_own_form():
    profile = "bedrock/arn:aws:bedrock:eu-west-1:1:application-inference-profile/mine"
    with Server(lambda seen: conversed()) as server:
        complete(on_bedrock(server, profile, reasoning_effort="low"))
        complete(model_at(server, "bedrock/us.amazon.nova-pro-v1:0", llm_api_key=None, llm_args=AWS | {"top_k": 3}))
    assert [seen.body["additionalModelRequestFields"] for seen in server.requests] == [
        {"thinking": {"type": "enabled", "budget_tokens": 1024}},
        {"inferenceConfig": {"topK": 3}},
    ]


def test_bedrock_checks_certificates_and_sends_once(monkeypatch):
    monkeypatch.setattr("litellm.ssl_verify", False)
    with Server(tls=True) as server:
        for response, kind in ((DROP, errors.TransientError), (fail(429), errors.RateLimitError)):
            server.handler = lambda seen, response=response: response
            with pytest.raises(kind):
                complete(on_bedrock(server))
        server.ca_bundle = None
        with pytest.raises(errors.CertificateError):
            complete(on_bedrock(server))
    assert len(server.requests) == 2


@pytest.fixture(scope="module")
def private_key():
    form = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    return rsa.generate_private_key(65537, 2048).private_bytes(*form).decode()


@pytest.mark.parametrize(
    ("model", "route", "response"),
    [
        ("gemini-2.5-pro", "publishers/google/models/gemini-2.5-pro:generateContent", gemini(GEMINI_CALL)),
        ("claude-sonnet-5", "publishers/anthropic/models/claude-sonnet-5:rawPredict", claude()),
        ("meta/llama-4-maas", "endpoints/openapi/chat/completions", None),
    ],
)
def test_vertex_ai(model, route, response, private_key, tmp_path):
    token = Response({"access_token": SECRET, "expires_in": 3600})
    with Server(lambda seen: token if seen.path == "/token" else response) as server:
        account = {"type": "service_account", "project_id": "mine", "client_email": "me@example.test"}
        account |= {"private_key": private_key, "token_uri": f"{server.origin}/token"}
        (tmp_path / "account.json").write_text(json.dumps(account))
        given = {"vertex_credentials": str(tmp_path / "account.json"), "vertex_location": "europe-west1"}
        vertex = model_at(server, f"vertex_ai/{model}", llm_api_key=None, llm_args=given)
        assert [answer_in(complete(vertex)) for _ in range(2)] == ["42", "42"]
    _, seen, _ = server.requests
    assert seen.path == f"/v1/projects/mine/locations/europe-west1/{route}"
    assert seen.headers["authorization"] == f"Bearer {SECRET}" and "vertex_" not in json.dumps(seen.body)
    if "claude" in model:
        assert (seen.body["anthropic_version"], "model" in seen.body) == ("vertex-2023-10-16", False)


@pytest.mark.parametrize(
    ("name", "module", "extra"), [(SONNET, "boto3", "bedrock"), ("vertex_ai/g", "google.auth", "vertex")]
)
def test_a_missing_extra_is_named(name, module, extra, monkeypatch):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(errors.MissingExtraError, match=rf"\[{extra}\]"):
        exchange(name)


@pytest.mark.parametrize("is_trusted", [True, False])
def test_watsonx_buys_one_token_over_a_checked_connection(is_trusted, monkeypatch):
    token = Response({"access_token": SECRET, "expires_in": 3600})
    with Server(lambda seen: token if seen.path == "/token" else None, tls=True) as server:
        monkeypatch.setenv("WATSONX_IAM_URL", f"{server.origin}/token")
        monkeypatch.setenv("WATSONX_PROJECT_ID", "mine")
        given = {"ssl_verify": server.ca_bundle if is_trusted else True}
        model = model_at(server, "watsonx/ibm/granite", llm_base_url=server.origin, llm_args=given)
        if not is_trusted:
            with pytest.raises(errors.ModelError, match="CERTIFICATE"):
                complete(model)
            assert server.requests == []
            return
        assert [answer_in(complete(model)) for _ in range(2)] == ["42", "42"]
    bought, seen = server.requests[0], server.requests[-1]
    assert bought.body["apikey"] == KEY and KEY not in json.dumps([seen.body, seen.headers])
    assert (seen.path, seen.headers["authorization"]) == ("/ml/v1/text/chat?version=2024-03-13", f"Bearer {SECRET}")
    assert (seen.body["model_id"], seen.body["project_id"]) == ("ibm/granite", "mine")


def test_sagemaker_is_signed_and_no_secret_goes_into_its_body(monkeypatch):
    for name, value in AWS.items():
        monkeypatch.setenv(name.upper(), value)
    with Server() as server:
        given = {"sagemaker_base_url": f"{server.origin}/endpoints/mine/invocations"}
        assert answer_in(complete(model_at(server, "sagemaker_chat/mine", llm_api_key=None, llm_args=given))) == "42"
        complete(model_at(server, "sagemaker_chat/mine", llm_api_key=None, llm_args=given | AWS))
    assert all("/eu-west-1/sagemaker/aws4_request" in seen.headers["authorization"] for seen in server.requests)
    assert SECRET not in json.dumps([seen.body for seen in server.requests])


def test_an_address_that_needs_an_account_names_the_variable(monkeypatch):
    monkeypatch.delenv("CLOUDFLARE_ACCOUNT_ID", raising=False)
    with Server() as server, pytest.raises(errors.ModelError, match="CLOUDFLARE_ACCOUNT_ID"):
        complete(model_at(server, "cloudflare/x", llm_base_url=None))

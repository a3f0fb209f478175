"""Models that a provider serves. litellm is imported only when it is first needed.

litellm says where a model is and what it costs, and signs for AWS. It does not send, even with a client of ours:
once a `swarms.Agent` has set its globals, it repeats a request that drew a 422, and repeats one whose certificate was
refused over a connection that checks none. It repeats requests to Bedrock too, and no budget would count any of these.
The version that swarms pins also loses signed thinking in translation.

So `requests` says what to ask, `apis` puts that in each API's form, `transport` posts it, and `replies` reads.
"""

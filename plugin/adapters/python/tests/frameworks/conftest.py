import os

# Before the frameworks are imported.
os.environ |= {"OPENAI_AGENTS_DISABLE_TRACING": "1", "OTEL_SDK_DISABLED": "true", "no_proxy": "127.0.0.1"}

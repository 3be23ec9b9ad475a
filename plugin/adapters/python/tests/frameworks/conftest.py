import os

# Before the frameworks are imported.
os.environ |= {"OPENAI_AGENTS_DISABLE_TRACING": "1", "OTEL_SDK_DISABLED": "true"}

"""A language model on one core. Each line of stdin is a list of messages, and of stdout its reply, both as JSON.

The argument is the folder that .ci/real.d/model prepared. Decoding is greedy, so the same messages get the same reply.
"""

import json
import sys

# These are needed only to convert the weights, and are slow to import.
sys.modules.update(torch=None, transformers=None)  # type: ignore[call-overload]
from ctranslate2 import Generator  # noqa: E402
from tokenizers import Tokenizer  # noqa: E402

LONGEST_REPLY = 120  # tokens; a retraction here takes about 50


def main() -> None:
    # Needs about 9 GB. In int8 arithmetic this model writes gibberish on some CPUs.
    model = Generator(sys.argv[1], compute_type="float32", intra_threads=1)
    tokenizer = Tokenizer.from_file(f"{sys.argv[1]}/tokenizer.json")
    for line in sys.stdin:
        system, *rest = (f"<|im_start|>{m['role']}\n{m['content']}<|im_end|>\n" for m in json.loads(line))
        [result] = model.generate_batch(
            [tokenizer.encode("".join(rest) + "<|im_start|>assistant\n").tokens],
            static_prompt=tokenizer.encode(system).tokens,  # computed once
            max_length=LONGEST_REPLY,
            end_token=["<|im_end|>"],
            include_prompt_in_result=False,
        )
        print(json.dumps(tokenizer.decode(result.sequences_ids[0])), flush=True)


if __name__ == "__main__":
    main()

# llama.cpp's server, and two real models for it from huggingface.co, both Apache-2.0: SmolLM2-135M-Instruct,
# and paraphrase-multilingual-MiniLM-L12-v2 for search by meaning.
conda_packages 'llama.cpp=9222=cpu*'
dir="$dir/converter" python_packages gguf==0.19.0 huggingface-hub==2.4.0

# Their publishers offer no GGUF file. The checksum makes a changed converter or template run again.
convert_models() {
  HF_HUB_DISABLE_TELEMETRY=1 "$dir/converter/bin/python" tests/llamacpp/convert.py chat "$dir/smollm2-135m.gguf" &&
    HF_HUB_DISABLE_TELEMETRY=1 "$dir/converter/bin/python" tests/llamacpp/convert.py embedder "$dir/multilingual-minilm.gguf"
}
once convert_models "$(cat tests/llamacpp/{convert.py,chat.jinja} | cksum)"

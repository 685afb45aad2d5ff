# The operator's file of the AWS stack. This folder is deployed as a Lambda layer, so a
# change takes effect with the next `sam deploy`. It must hold no secret.
#
# providers:
#   - provider: openai
#     base_url: https://llm-proxy.example.com/v1
# skills:
#   - { name: tone, description: How we write to customers., body: Be brief and kind. }
default_fallbacks: []

// Models, adapters and tokenizers that a serving or training library cannot load as they are.
#include "tables.hpp"

namespace probehost::errors {

std::vector<Entry> model_entries() {
  std::vector<Entry> entries{
      {.code = "remote-code",
       .scope = Scope::application,
       .title = "The model brings its own code, which the library runs only when it is told to.",
       .fix = "If you trust that code, pass trust_remote_code=True or --trust-remote-code. A newer "
              "Transformers may know the model without it.",
       .signatures = {"contains custom code which must be executed",
                      "requires you to execute the (?:configuration|modeling|tokenizer) file",
                      "(?:Error|Exception): .{0,250}trust_remote_code=True"}},
      {.code = "model-folder",
       .scope = Scope::application,
       .title = "The model's path lacks its configuration or tokenizer, as a folder of adapters or "
                "a training checkpoint does, or the library is too old for them.",
       .fix =
           "Point at the folder that holds config.json and the tokenizer's files, or copy them "
           "from the base model; merge an adapter first. If they are there, upgrade Transformers.",
       .signatures = {R"(Unrecognized model in \S+ Should have a)",
                      "Can't load (?:tokenizer|image processor|feature extractor) (?:for|of) '",
                      "Can't load (?:the configuration|the model|config) (?:for|of) '",
                      "Invalid repository ID or local directory specified",
                      "No supported config format found", "Cannot find any model weights with",
                      R"(Can't find 'adapter_config\.json')", "Could not locate the configuration",
                      "Unrecognized (?:processing class|image processor) in",
                      "Couldn't instantiate the backend tokenizer"}},
      {.code = "model-class",
       .scope = Scope::application,
       .title = "The model was loaded with a class or for a task that does not suit it, or the "
                "library is too old to pair them.",
       .fix = "Use the class that the model's card names, such as AutoModelForImageTextToText or "
              "AutoModelForSeq2SeqLM, and upgrade Transformers.",
       .signatures = {"Unrecognized configuration class ",
                      R"(Could not load model \S+ with any of the following classes)",
                      R"(is not compatible with `\.generate\(\)`)"}},
      {.code = "quantisation-mismatch",
       .scope = Scope::environment,
       .title = "The model's quantisation is not the one that the options name, or this version "
                "does not support it for this model or data type.",
       .fix = "Leave out --quantization, so that the model's own is used, and check that the model "
              "is a quantised one. Try --dtype float16, a newer version of the engine, or the "
              "model in another format.",
       .signatures = {"Cannot find the config file for (?:awq|gptq)",
                      "Quantization method specified in the model config",
                      "Unknown quantization (?:method|type)",
                      "is not supported for quantization method",
                      R"(does not support \w+ quantization)",
                      "quantization is currently not supported in"}},
      {.code = "adapter-unsupported",
       .scope = Scope::application,
       .title = "The LoRA adapter has a higher rank than the server allows, or changes layers that "
                "the server cannot adapt.",
       .fix = "Raise --max-lora-rank. If the adapter has other weights, such as lm_head or "
              "modules_to_save, merge it into the base model and serve that.",
       .signatures = {"is greater than max_lora_rank", "is unsupported LoRA weight",
                      "expected target modules in .{0,300}but received", "does not support LoRA",
                      "only supports modules_to_save being None"}},
      {.code = "chat-template",
       .scope = Scope::application,
       .title = "The tokenizer has no chat template, as with a base model, or the messages do not "
                "fit its template.",
       .fix = "Use the instruct model or pass a template (--chat-template). Give the roles in the "
              "order that the template expects, and without a system message if it has none.",
       .signatures = {R"(tokenizer\.chat_template is not set)",
                      "default chat template is no longer allowed",
                      "TemplateError: ", "does not have a chat template"}},
      {.code = "no-loss",
       .scope = Scope::application,
       .title = "The model returned no loss, because its batches hold no labels.",
       .fix = "Name the column labels, or use a collator that adds it, and a model class with a "
              "head. Set label_names or remove_unused_columns=False if the trainer drops it.",
       .signatures = {"The model did not return a loss from the inputs",
                      "You have to specify (?:either |exactly one of )(?:decoder_)?input_ids"}},
      {.code = "tied-weights",
       .scope = Scope::application,
       .title = "The model has tensors that share memory or are not contiguous, which safetensors "
                "does not save.",
       .fix = "Save with save_pretrained or safetensors' save_model, make the parameters "
              "contiguous, or pass safe_serialization=False.",
       .signatures = {"Some tensors share memory", "You are trying to save a non contiguous tensor",
                      "contained shared tensors"}},
      {.code = "gguf-unreadable",
       .scope = Scope::environment,
       .title = "This llama.cpp or Ollama cannot read the model's file, mostly because it is older "
                "than the model, or the file is incomplete.",
       .fix = "Upgrade llama.cpp, Ollama or the binding. If it is current, fetch the file again, "
              "or convert it with this version.",
       .signatures = {"error loading model(?=: | vocabulary| hyperparameters| architecture)",
                      "Failed to load model from file", "unable to load model: ",
                      "check_tensor_dims: tensor ", "unknown pre-tokenizer type",
                      "this model is not supported by your version of Ollama"}},
      {.code = "runner-ended",
       .scope = Scope::environment,
       .title = "Ollama's runner crashed, mostly for lack of memory or because this version does "
                "not support the model or the GPU.",
       .fix = "Read the server's log for the runner's own error:\n  journalctl -u ollama\nUpgrade "
              "Ollama, and try a shorter context or fewer layers on the GPU.",
       .signatures = {"llama runner(?= process (?:has terminated|no longer running))",
                      "model runner(?= has unexpectedly stopped)"}},
      {.code = "model-repository",
       .scope = Scope::application,
       .title = "Triton Inference Server could not load a model, mostly because its config.pbtxt "
                "or its folder's layout does not match the model.",
       .fix = "Read the reason in the table of models above. Keep the file in MODEL/1/, and make "
              "the names, shapes and max_batch_size in config.pbtxt match it.",
       .signatures = {"failed to load all models", "Poll failed for model directory",
                      "at least one version must be available under the version policy",
                      "Invalid argument: .{0,80}model configuration"}},
      {.code = "dataset-loading",
       .scope = Scope::environment,
       .title = "The datasets library could not read the data: its version does not suit fsspec or "
                "the data set's script, or the files differ in their columns.",
       .fix = "Upgrade datasets, huggingface_hub and fsspec together, or install datasets<4 for a "
              "data set with a script. For your own files, give every record the same fields and "
              "types.",
       .signatures = {
           "Dataset scripts are no longer supported", "can only be an entire path component",
           "Loading a dataset cached in a LocalFileSystem", "DatasetGeneration(?:Cast)?Error: ",
           R"(Feature type '\w+' not found)", "NonMatching(?:SplitsSizes|Checksum)Error"}}};
  // A server reports these for one request and goes on, so they rank as exceptions do.
  for (auto& entry : entries) entry.log_role = LogRole::generic;
  return entries;
}

}  // namespace probehost::errors

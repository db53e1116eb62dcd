// opforge graph: draws a saved graph, or saves it in the other form.

#include "cli/command.h"
#include "cli/graph_source.h"
#include "cli/plugin.h"
#include "opforge/cc/files.h"

namespace opforge::cli {
namespace {

constexpr char kDetails[] = R"(Example: opforge graph model.pb --plugin my_op.so -o model.svg

The drawing shows scopes, shapes and devices. SVG needs Graphviz.)";

class GraphCommand : public Command {
 public:
  Syntax syntax() override {
    return {"graph", "Draw a saved graph, or convert it between binary and text",
            plugins_.OptionsAfter({
                source_.PathOption(),
                source_.SignatureOption(),
                {"-o,--output", &output_, "FILE",
                 "A .svg, .dot, .pb or .pbtxt file; by default SVG goes to stdout"},
            }),
            kDetails};
  }

  std::vector<std::string> plugins() const override { return plugins_.paths(); }

  Outcome Run(std::string* output) override {
    const std::string extension = output_.substr(output_.rfind('.') + 1);
    const bool is_drawing = extension == "svg" || extension == "dot";
    if (!output_.empty() && !is_drawing && extension != "pb" && extension != "pbtxt")
      return Outcome::WrongUsage("'", output_, "' must end in .svg, .dot, .pb or .pbtxt.");
    Graph graph;
    if (Outcome loaded = plugins_.Load(); !loaded.status.ok()) return loaded;
    OPFORGE_RETURN_IF_ERROR(source_.Load(&graph));
    if (!output_.empty()) return is_drawing ? DrawGraph(graph, output_) : SaveGraph(graph, output_);

    Tensor svg;
    OPFORGE_RETURN_IF_ERROR(
        Status::Adopt(OF_SerializeGraph(graph.handle(), OF_GRAPH_SVG, &svg.abi())));
    *output = svg.tensor_data();
    return Status();
  }

 private:
  PluginList plugins_;
  GraphSource source_;
  std::string output_;
};

}  // namespace

std::unique_ptr<Command> MakeGraphCommand() { return std::make_unique<GraphCommand>(); }

}  // namespace opforge::cli

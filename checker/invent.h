// Plausible values, from nothing but a spec and what the op's own messages say.

#ifndef OPFORGE_CHECKER_INVENT_H_
#define OPFORGE_CHECKER_INVENT_H_

#include <string>
#include <string_view>
#include <vector>

#include "checker/case.h"
#include "checker/random.h"

namespace opforge::check {

// What some text suggests that an op wants, as "mode must be 'sum', and x must be [2,3]" does.
struct Hints {
  explicit Hints(std::string_view text = "");

  std::vector<int64_t> numbers;  // Small enough to be sizes.
  std::vector<Sizes> shapes;
  std::vector<std::string> words;
};

class Inventor {
 public:
  // Chooses a usual size and rank, which most of what it then invents has. Many an op that is
  // particular about its shapes is content when all sizes are the same.
  Inventor(Random* random, Hints hints);

  Random& random() { return *random_; }
  const Hints& hints() const { return hints_; }

  // A case with every attr, and with inputs that are all scalars.
  Case Outline(const Subject& subject, const Variant& variant);
  // Holds nothing to choose the default, or for an attr that the inputs decide.
  AttrValue Attr(const Case& call, int index);
  int Rank(DataType dtype);
  int64_t Size();
  // Integers are likely to make sense as indices into the case's inputs, or as their shapes.
  Tensor Values(const Case& call, DataType dtype, const Sizes& sizes);

  // The case with the types of another variant.
  Case Retyped(Case call, const Variant& variant);

 private:
  int64_t SmallInteger();
  std::string Word(const OF_AttrInfo* attr);
  Sizes Shape();
  std::vector<int64_t> IntegerList(const OF_AttrInfo& attr, size_t length);
  std::vector<Number> Integers(const Case& call, int64_t count);
  std::vector<Number> Floats(int64_t count);

  Random* random_;
  Hints hints_;
  int64_t size_;
  int rank_;
  int uniformity_;  // How many sizes in a hundred are the usual one.
};

}  // namespace opforge::check

#endif  // OPFORGE_CHECKER_INVENT_H_

#include "unit/actors/support.hpp"

namespace starflow {
namespace {

std::vector<std::string> guesses_for(const Document& input, int most = 100) {
  const auto result =
      test::run(builtin("username-candidates"), input, {.options = Document{{"max_candidates", most}}});
  EXPECT_FALSE(result.failure);
  EXPECT_EQ(result.events.size(), result.emitted.empty() ? 1U : 0U);
  std::vector<std::string> names;
  for (const auto& output : result.emitted) {
    EXPECT_TRUE(flag_at(output.document, "candidate"));
    names.emplace_back(text(output.document, "name"));
  }
  return names;
}

TEST(UsernameCandidates, CombineThePartsLikeliestFirst) {
  const Document person{{"fname", "Given"}, {"mname", "Middle"}, {"lname", "Surname"}};
  EXPECT_THAT(guesses_for(person, 4),
              ::testing::ElementsAre("givensurname", "given.surname", "given_surname", "gsurname"));
  EXPECT_THAT(guesses_for(person), ::testing::IsSupersetOf({"givenmsurname", "gmsurname", "surname.given"}));
  EXPECT_EQ(guesses_for({{"dtype", "target"}, {"target", " Given Middle  Surname"}}), guesses_for(person));
  EXPECT_EQ(guesses_for(parse_object(R"({"data": {"full_name": "Given Middle Surname"}})")),
            guesses_for(person));
}

TEST(UsernameCandidates, FoldAccentsAndDropPunctuation) {
  for (const auto& [part, folded] : {std::pair{"Ëxámplé", "example"},
                                     {"Exa\u0301mple", "example"},
                                     {"Łøß", "loss"},
                                     {"O’Te-st van Đ", "otestvand"}}) {
    EXPECT_THAT(guesses_for({{"lname", part}}), ::testing::ElementsAre(folded));
  }
}

TEST(UsernameCandidates, RepeatNoName) {
  EXPECT_THAT(guesses_for({{"fname", "A"}, {"lname", "A"}}),
              ::testing::ElementsAre("aa", "a.a", "a_a", "a-a"));
}

TEST(UsernameCandidates, SaySoWhenThereAreNone) {
  for (const std::string& part : {std::string(), std::string("例示"), std::string(5000, 'a')})
    EXPECT_THAT(guesses_for({{"fname", part}, {"lname", 7}}), ::testing::IsEmpty());
}

}  // namespace
}  // namespace starflow

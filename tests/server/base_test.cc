#include <gmock/gmock.h>

#include <numeric>
#include <string>
#include <vector>

#include "core/base/input_error.h"
#include "server/base/cpu_quota.h"
#include "server/base/errors.h"
#include "server/base/resources.h"
#include "server/base/sample_sender.h"
#include "tests/server/support.h"

namespace hooke::server {
namespace {

using ::testing::Pair;
using ::testing::UnorderedElementsAre;

TEST(ErrorsTest, ASceneErrorStartsWithItsPathAndCarriesItsPlace) {
  const v1::ErrorTrailer trailer =
      DescribeError(InBatch(3, InputError({"equations[2]", 7}, "unknown name")));
  EXPECT_EQ(trailer.message(), "scenes[3].equations[2]: unknown name");
  const v1::ErrorInfo& info = trailer.details(0).info();
  EXPECT_EQ(info.reason(), "INVALID_SCENE");
  EXPECT_THAT(info.metadata(),
              UnorderedElementsAre(Pair("cause", "unknown name"), Pair("field", "equations[2]"),
                                   Pair("offset", "7"), Pair("scene", "3")));
}

TEST(ErrorsTest, ALongMessageIsCutBetweenCharacters) {
  std::string cause = "x";
  for (int i = 0; i < 10'000; ++i) cause += "θ";
  const std::string bytes = DescribeError(RequestError("columns", cause)).SerializeAsString();
  EXPECT_LT(bytes.size(), 2500);
  v1::ErrorTrailer parsed;
  ASSERT_TRUE(parsed.ParseFromString(bytes)) << "parsing checks UTF-8";
  EXPECT_EQ(parsed.details(0).info().reason(), "INVALID_REQUEST");
}

TEST(CollectionTest, ReadsPageRequests) {
  EXPECT_EQ(Unwrap(kJobs.ParsePage(0, "")).size, 100);
  EXPECT_EQ(Unwrap(kJobs.ParsePage(1'000'000, "")).size, 1000);
  EXPECT_EQ(Unwrap(kJobs.ParsePage(5, kJobs.PageToken(42))).after, 42);
  EXPECT_FALSE(kJobs.ParsePage(-1, "").ok());
  EXPECT_FALSE(kJobs.ParsePage(5, "nonsense").ok());
  EXPECT_FALSE(kJobs.ParsePage(5, kSessions.PageToken(42)).ok());
}

TEST(SampleCutterTest, ChunksAreSmallAndKeepToRowsAndLoseNothing) {
  for (const size_t row_size : {size_t{3}, kChunkValues - 1, kChunkValues, 2 * kChunkValues + 5}) {
    std::vector<std::string> header(row_size);
    for (size_t i = 0; i < row_size; ++i) header[i] = "u[" + std::to_string(i) + "]";
    std::vector<double> values(row_size * (2 + 200'000 / row_size));
    std::iota(values.begin(), values.end(), 0);

    std::vector<std::string> got_header;
    std::vector<double> got_values;
    for (SampleCutter cutter(header, values, row_size); !cutter.done();) {
      const v1::SampleChunk chunk = cutter.Next();
      EXPECT_LT(chunk.ByteSizeLong(), kChunkBytes + 100);
      got_header.insert(got_header.end(), chunk.columns().begin(), chunk.columns().end());
      if (chunk.values().empty()) continue;
      EXPECT_EQ(got_header.size(), row_size);
      const size_t offset = got_values.size() % row_size;
      const size_t count = chunk.values_size();
      EXPECT_TRUE(row_size > kChunkValues ? offset + count <= row_size : count % row_size == 0);
      got_values.insert(got_values.end(), chunk.values().begin(), chunk.values().end());
    }
    EXPECT_TRUE(got_header == header && got_values == values) << row_size;
  }
}

TEST(CpuQuotaTest, TakesTheTightestGroupOfVersion2) {
  const TemporaryDirectory root;
  root.Write("proc/self/cgroup", "0::/pods/ours\n");
  root.Write("sys/fs/cgroup/pods/ours/cpu.max", "max 100000\n");
  EXPECT_EQ(CpuQuota(root / ""), std::nullopt);
  root.Write("sys/fs/cgroup/pods/cpu.max", "250000 100000\n");
  root.Write("sys/fs/cgroup/cpu.max", "800000 100000\n");
  EXPECT_EQ(CpuQuota(root / ""), 2.5);
}

TEST(UsableMemoryTest, FollowsEitherVersion) {
  const TemporaryDirectory root;
  root.Write("proc/self/cgroup", "0::/ours\n");
  root.Write("sys/fs/cgroup/ours/memory.max", "max\n");
  EXPECT_GT(UsableMemory(root / ""), 100'000'000);
  root.Write("sys/fs/cgroup/memory.max", "50000000\n");
  EXPECT_EQ(UsableMemory(root / ""), 50'000'000);
  root.Write("proc/self/cgroup", "4:memory:/\n");
  root.Write("sys/fs/cgroup/memory/memory.limit_in_bytes", "30000000\n");
  EXPECT_EQ(UsableMemory(root / ""), 30'000'000);
}

TEST(CpuQuotaTest, ReadsVersion1AsAContainerMountsIt) {
  const TemporaryDirectory root;
  root.Write("proc/self/cgroup", "3:cpuset:/\n2:cpu,cpuacct:/docker/abc\n");
  root.Write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
  root.Write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "-1\n");
  EXPECT_EQ(CpuQuota(root / ""), std::nullopt);
  root.Write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "50000\n");
  EXPECT_EQ(CpuQuota(root / ""), 0.5);
}

}  // namespace
}  // namespace hooke::server

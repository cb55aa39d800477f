#include "zones/zone_files.h"

#include <dirent.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <memory>
#include <mutex>
#include <new>
#include <optional>
#include <system_error>
#include <utility>

#include "values/error.h"
#include "values/text.h"
#include "values/value.h"
#include "zones/carried_zones.h"

namespace almanac {
namespace {

constexpr std::string_view kMagic = "TZif";
constexpr std::size_t kMostBytes = 1 << 20;  // the largest zone has under 4,000
constexpr int kMostFolders = 2;              // as in America/Argentina/Salta

constexpr std::string_view kCarried = "(carried)";
#ifdef _WIN32
constexpr const char* kSystemFolder = "";
#else
constexpr const char* kSystemFolder = "/usr/share/zoneinfo";
#endif

struct ZonePlace {
  std::string folder;
  std::string name;  // as tzdata spells it
};

// By the names' lower case.
using ZoneNames = std::map<std::string, ZonePlace, std::less<>>;

struct ZoneList {
  ZoneNames names;
  bool all_carried = false;
};

// Empty unless the user has chosen one.
std::string chosen_folder() {
  const char* chosen = std::getenv("TZDIR");  // NOLINT(concurrency-mt-unsafe): as in every reader of zones
  return chosen != nullptr ? chosen : "";
}

std::string zone_folder(const std::string& chosen) { return chosen.empty() ? kSystemFolder : chosen; }

// After a failed call. A lack of memory or of file handles must not pass for a missing zone, which would be remembered.
void throw_unless_absent(const std::string& path) {
  const int cause = errno;
  if (cause == ENOMEM) throw std::bad_alloc();
  if (cause == ENOENT || cause == ENOTDIR || cause == EISDIR) return;
  throw Error("cannot read the time zone data in " + path + ": " + std::generic_category().message(cause));
}

// The first `most` bytes, or nothing if `path` is no file. Streams are no use here: they hide why they failed.
std::optional<std::string> file_start(const std::string& path, std::size_t most) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rb"), std::fclose);
  std::string bytes;
  std::array<char, 4096> block{};
  while (file && bytes.size() < most && std::feof(file.get()) == 0 && std::ferror(file.get()) == 0) {
    bytes.append(block.data(), std::fread(block.data(), 1, block.size(), file.get()));
  }
  if (file && std::ferror(file.get()) == 0) return bytes;
  throw_unless_absent(path);
  return std::nullopt;
}

// Each part of a zone's name starts with a capital. That leaves out localtime, posixrules, the tables, and the copies
// in posix/ and right/. Factory is a zone's file, but stands for "none is set".
bool may_name_zone(std::string_view part) { return part[0] >= 'A' && part[0] <= 'Z' && part != "Factory"; }

// Returns false if `prefix` is no folder.
bool list_zones(const std::string& root, const std::string& prefix, int folders, ZoneNames& names) {
  const std::string path = root + "/" + prefix;
  const std::unique_ptr<DIR, int (*)(DIR*)> folder(opendir(path.c_str()), closedir);
  if (!folder) {
    throw_unless_absent(path);
    return false;
  }
  while (const dirent* entry = readdir(folder.get())) {  // NOLINT(concurrency-mt-unsafe): the folder is ours alone
    if (!may_name_zone(entry->d_name)) continue;
    const std::string name = prefix + entry->d_name;
    if (folders == kMostFolders || !list_zones(root, name + "/", folders + 1, names))
      names[to_lower(name)] = {root, name};
  }
  return true;
}

// Each folder is listed once in a process. The lists are never freed, since a host's threads may outlive main().
const ZoneList& zone_list(const std::string& chosen) {
  static std::mutex mutex;
  static auto& listed = *new std::map<std::string, ZoneList>;
  const std::scoped_lock lock(mutex);
  if (const auto found = listed.find(chosen); found != listed.end()) return found->second;
  ZoneList list;
  if (const std::string folder = zone_folder(chosen); !folder.empty()) list_zones(folder, "", 0, list.names);
  list.all_carried = list.names.empty();
  if (list.all_carried || chosen.empty()) {
    for (const CarriedZone& zone : carried_zones())
      list.names.emplace(to_lower(zone.name), ZonePlace{std::string(kCarried), std::string(zone.name)});
  }
  return listed.emplace(chosen, std::move(list)).first->second;
}

std::string advice_for(const std::string& lower, const ZoneNames& names) {
  const std::string ending = "/" + lower;
  for (const auto& [key, place] : names) {
    if (key.ends_with(ending)) return "did you mean '" + place.name + "'?";
  }
  return "give a name from tzdata, such as 'Europe/Berlin'";
}

}  // namespace

std::string find_zone_file(std::string_view name) {
  const ZoneNames& names = zone_list(chosen_folder()).names;
  const std::string lower = to_lower(name);
  if (const auto found = names.find(lower); found != names.end())
    return found->second.folder + "/" + found->second.name;
  throw Error("unknown time zone " + describe(Value::of_text(name)) + "; " + advice_for(lower, names));
}

std::string read_zone_file(const std::string& path) {
  if (path.starts_with(kCarried)) {
    for (const CarriedZone& zone : carried_zones()) {
      if (zone.name == std::string_view(path).substr(kCarried.size() + 1)) return std::string(zone.file);
    }
  }
  std::optional<std::string> bytes = file_start(path, kMostBytes);
  if (!bytes || !bytes->starts_with(kMagic)) {
    throw Error("unknown time zone: " + path + " is no zone's file; give a name such as 'Europe/Berlin'");
  }
  return std::move(*bytes);
}

// Linux has it in the first line of tzdata.zi, and macOS in a file of its own.
std::string zone_data_version() {
  const std::string chosen = chosen_folder();
  if (zone_list(chosen).all_carried) return std::string(carried_zones_version());
  constexpr std::array<std::pair<const char*, std::string_view>, 2> kPlaces{
      {{"/tzdata.zi", "# version "}, {"/+VERSION", ""}}};
  for (const auto& [file, lead] : kPlaces) {
    const std::optional<std::string> start = file_start(zone_folder(chosen) + file, 64);
    if (!start || !start->starts_with(lead)) continue;
    return std::string(trim(std::string_view(*start).substr(0, start->find('\n')).substr(lead.size())));
  }
  return {};
}

}  // namespace almanac

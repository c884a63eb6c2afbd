// Stands for what Unreal and Windows have defined by the time that they include Surefoot's C++ headers.
// The standard headers come first, since each engine makes sure that those work.
#include <array>
#include <atomic>
#include <chrono>
#include <cmath>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <thread>
#include <vector>

#define SUREFOOT_IMPLEMENTATION
#include "surefoot.h"

#undef TEXT
#define TEXT(...) @
#define PI @
#define check(...) @
#define checkf(...) @
#define verify(...) @
#define ensure(...) @
#define require(...) @
#define min(...) @
#define max(...) @
#define small @
#define nil @

#include "surefoot/geometry.hpp"
#include "surefoot/session.hpp"
#include "surefoot/text.hpp"

#pragma once

#include "vector/batch.h"

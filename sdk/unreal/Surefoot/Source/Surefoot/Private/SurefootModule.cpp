// NOT COMPILED AGAINST THE ENGINE. It is written for Unreal 5.3 and later, and may need small fixes.

#include "CoreMinimal.h"
#include "Modules/ModuleManager.h"

#define SUREFOOT_IMPLEMENTATION
#define SUREFOOT_REALLOC(Memory, Size) FMemory::Realloc(Memory, Size)
#define SUREFOOT_FREE(Memory) FMemory::Free(Memory)

#if PLATFORM_WINDOWS
#include "Windows/AllowWindowsPlatformTypes.h"
#endif
THIRD_PARTY_INCLUDES_START
#include "surefoot.h"
THIRD_PARTY_INCLUDES_END
#if PLATFORM_WINDOWS
#include "Windows/HideWindowsPlatformTypes.h"
#endif

IMPLEMENT_MODULE(FDefaultModuleImpl, Surefoot)

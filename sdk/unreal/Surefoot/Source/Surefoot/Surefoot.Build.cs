// NOT COMPILED AGAINST THE ENGINE. It is written for Unreal 5.3 and later, and may need small fixes.

using System.IO;
using UnrealBuildTool;

public class Surefoot : ModuleRules
{
	public Surefoot(ReadOnlyTargetRules Target) : base(Target)
	{
		PCHUsage = PCHUsageMode.UseExplicitOrSharedPCHs;
		bUseUnity = false; // so that the system's headers reach only SurefootModule.cpp
		PublicDependencyModuleNames.AddRange(new[] { "Core", "CoreUObject", "Engine" });
		PrivateDependencyModuleNames.AddRange(new[] { "RenderCore", "RHI" });

		if (!File.Exists(Path.Combine(ModuleDirectory, "Private", "surefoot.h")))
		{
			throw new BuildException("Copy sdk/surefoot.h into " + Path.Combine(ModuleDirectory, "Private"));
		}
		if (Target.Platform == UnrealTargetPlatform.Win64)
		{
			PublicSystemLibraries.Add("ws2_32.lib");
		}
	}
}

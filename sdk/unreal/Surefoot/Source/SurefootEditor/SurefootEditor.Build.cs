// NOT COMPILED AGAINST THE ENGINE. It is written for Unreal 5.3 and later, and may need small fixes.

using UnrealBuildTool;

public class SurefootEditor : ModuleRules
{
	public SurefootEditor(ReadOnlyTargetRules Target) : base(Target)
	{
		PCHUsage = PCHUsageMode.UseExplicitOrSharedPCHs;
		PrivateDependencyModuleNames.AddRange(new[] { "AssetDefinition", "Core", "CoreUObject", "Engine", "Surefoot", "UnrealEd" });
	}
}
